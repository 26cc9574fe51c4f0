import { writeFileSync } from "node:fs";
import { buildPage, PAGE_PATH } from "./page.js";

writeFileSync(PAGE_PATH, await buildPage());
