/** The list of what the reader has chosen. */
import { visible } from "../src/fault.js";
import { button, byId, el, foreign, plural } from "./dom.js";
import { topOf } from "./picked.js";
import type { Picked } from "./task.js";

const MAX_LISTED = 6;

/** Lists each folder and loose file. `keep` is given what is left when the reader removes some. */
export function showChosen(files: Picked[], keep: (files: Picked[]) => void): void {
  const counts = new Map<string, number>();
  for (const picked of files) counts.set(topOf(picked), (counts.get(topOf(picked)) ?? 0) + 1);
  const items = [...counts].slice(-MAX_LISTED).map(([top, count]) => {
    const remove = (): void => {
      keep(files.filter((picked) => topOf(picked) !== top));
    };
    const size = (top.endsWith("/") || count > 1) && el("span", { class: "help" }, plural(count, "file"));
    const name = el("span", {}, foreign(top, 120), size);
    return el("li", {}, name, button("Remove", remove, { "aria-label": `Remove ${visible(top)}` }));
  });
  if (counts.size > 1) {
    const unlisted =
      counts.size > MAX_LISTED ? `, ${(counts.size - MAX_LISTED).toLocaleString("en")} more than listed` : "";
    const total = el("span", { class: "help" }, `${plural(files.length, "file")}${unlisted}`);
    items.push(
      el(
        "li",
        {},
        total,
        button("Remove all", () => {
          keep([]);
        }),
      ),
    );
  }
  byId("chosen", HTMLElement).replaceChildren(...items);
}
