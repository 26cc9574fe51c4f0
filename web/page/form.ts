/** The reader's settings. A wrong one is refused here, by the name that it has on the page. */
import { byId } from "./dom.js";
import type { RecordsTask, Settings } from "./task.js";

const input = (id: string): HTMLInputElement => byId(id, HTMLInputElement);

/** A field's label, in quotation marks and without what it adds in brackets. */
export const fieldName = (id: string): string =>
  `“${(input(id).labels?.[0]?.textContent ?? "").replace(/\s*\(.*/s, "").trim()}”`;

export class BadSetting extends Error {
  constructor(
    readonly id: string,
    problem: string,
    readonly advice: string,
  ) {
    super(`${fieldName(id)} ${problem}.`);
  }
}

/** What a copy from a contract or an email may add to a value. */
const UNSEEN = /[\s\p{Cf}"'“”‘’]/gu;

/** `text` as lower-case hex after `0x`. It must have `length` digits or, for a key, more. */
function hex(id: string, text: string, length: number, mayBeLonger = false): string {
  const digits = text.replace(UNSEEN, "").toLowerCase().replace(/^0x/, "");
  const advice = `It should be ${length}${mayBeLonger ? " or more" : ""} characters from 0 to 9 and a to f, with or without 0x before them. Copy it again, whole.`;
  if (/[^\da-f]/.test(digits))
    throw new BadSetting(id, "holds a character that does not belong there", advice);
  const fits = mayBeLonger ? digits.length >= length && digits.length % 2 === 0 : digits.length === length;
  if (fits) return `0x${digits}`;
  const problem = digits.length < length || mayBeLonger ? "is too short" : "is too long";
  throw new BadSetting(id, problem, `It has ${digits.length} characters. ${advice}`);
}

const typed = (id: string): string | undefined => input(id).value.trim() || undefined;

function oneHex(id: string, length: number, mayBeLonger = false): string | undefined {
  const text = typed(id);
  return text && hex(id, text, length, mayBeLonger);
}

function hexList(id: string, length: number): string[] | undefined {
  const items = typed(id)?.split(/[\s,;]+/);
  // Separators alone must not pass for no pin.
  return items && (items.some(Boolean) ? items.filter(Boolean) : [""]).map((item) => hex(id, item, length));
}

function endpoints(): string[] | undefined {
  const urls = typed("rpc")?.split(/,?\s+/);
  if (urls?.some((url) => !/^https?:\/\//i.test(url) || !URL.canParse(url))) {
    throw new BadSetting("rpc", "is not a web address", "It should start with https:// or http://.");
  }
  return urls;
}

function blockHashes(): Map<string, string> {
  const entered = [...byId("blocks", HTMLElement).querySelectorAll("input")].flatMap(({ id, name }) => {
    const hash = oneHex(id, 64);
    return hash ? [[name, hash] as const] : [];
  });
  return new Map(entered);
}

export const timeMode = (): string => byId("mode", HTMLSelectElement).value;
export const asksEndpoint = (): boolean => timeMode() === "rpc" || timeMode() === "latest";

type Entered = Pick<RecordsTask, "settings" | "pasted" | "hasEndpoint" | "blockHashes">;

/** The endpoints are left out of the settings unless `mayAsk`. Throws a `BadSetting`. */
export function readForm(mayAsk: boolean): Entered {
  const mode = timeMode();
  const rpcUrls = asksEndpoint() ? endpoints() : undefined;
  const settings: Settings = {
    origin: oneHex("origin", 64),
    key: oneHex("key", 64, true),
    logIds: hexList("log-ids", 64),
    registries: hexList("registries", 40),
    rpcUrls: mayAsk ? rpcUrls : undefined,
    finality: mode === "latest" ? "latest" : undefined,
    noTime: mode === "none",
  };
  if (settings.noTime && !settings.origin && !settings.key) {
    const why =
      "Anyone can make a log. Without a time, a check means something only if you know whose log it is.";
    throw new BadSetting("origin", "is needed when the time is not checked", why);
  }
  return {
    settings,
    pasted: byId("pasted", HTMLTextAreaElement).value,
    hasEndpoint: rpcUrls !== undefined,
    blockHashes: mode === "block" ? blockHashes() : undefined,
  };
}

export function showModeInputs(): void {
  byId("online", HTMLElement).hidden = !asksEndpoint();
  byId("offline", HTMLElement).hidden = timeMode() !== "block";
}
