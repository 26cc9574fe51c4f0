/** The row of tabs, and the mark that tells of an alarm from any view. */
import { byId, el, plural } from "../dom.js";
import { hasCode } from "./trouble.js";
import type { StatusWatch } from "./watch.js";

const PAGE_TITLE = document.title;

let viewTitle: string | null = null;
let mark = "";

function showTitle(): void {
  const title = viewTitle === null ? PAGE_TITLE : `Peaklog: ${viewTitle}`;
  document.title = mark ? `(${mark}) ${title}` : title;
}

/** Marks the tab whose address is `hash` as the open one. */
export function selectTab(hash: string): void {
  for (const tab of byId("tabs", HTMLElement).querySelectorAll("a")) {
    tab.ariaCurrent = tab.hash === hash ? "page" : null;
  }
  viewTitle = null;
  showTitle();
}

/** Names the browser's own tab, and so the entry in its history, after the view's heading. */
export function nameView(content: HTMLElement): void {
  viewTitle = content.querySelector("h2")?.textContent ?? null;
  showTitle();
}

/** Puts `words` on the tab Anchoring, and in the browser's own tab. No words take the mark away. */
export function markAnchoring(words: string): void {
  if (words === mark) return;
  mark = words;
  byId("alarm", HTMLElement).replaceChildren(
    ...(words ? [" ", el("span", { class: "badge", "data-tone": "bad" }, words)] : []),
  );
  showTitle();
}

export function markFor({ latest, failure }: StatusWatch): string {
  if (failure) return hasCode(failure.error, "bad_settings") ? "Alarm" : "Unknown";
  return latest?.alarms ? plural(latest.alarms, "alarm") : "";
}
