/** Finding stamps, by a file, a digest or a day, and fetching their receipts. */
import { ALGORITHMS, chunks } from "../../src/bytes.js";
import { fileDigest } from "../../src/content.js";
import { Fault } from "../../src/fault.js";
import { type Child, el, foreign } from "../dom.js";
import { evidenceButtons } from "./evidence.js";
import { field, help, input, link, present, question, title } from "./parts.js";
import type { Query, Session, View } from "./parts.js";
import type { FoundStamp, FoundStamps } from "./replies.js";
import { countWords, dayFields, dayWords, gather, hasMore, PAGE_ROWS, timesOf } from "./search.js";
import { badQuestion, problem } from "./trouble.js";
import { anchorWords, claimedTime } from "./words.js";

const ROUTE = "/v1/search/stamps";
const DIGEST_DIGITS = 64;
/** The usual kind comes first, since each costs a reading of the file. */
const KINDS = [...ALGORITHMS, "json"] as const;

/** With `stampedFile`, the receipt is saved under the name by which the verifiers pair it with that file. */
function stampRow(
  { index, kind, digest, stamped, anchors }: FoundStamp,
  session: Session,
  stampedFile?: File,
): HTMLElement {
  return el(
    "li",
    {},
    el(
      "p",
      { class: "spread" },
      el("strong", {}, `Entry ${index}`),
      stamped && el("span", { class: "help" }, "Stamped ", claimedTime(stamped), " (claimed)"),
    ),
    el("p", {}, el("code", {}, foreign(`${kind}:${digest.replace(/^0x/, "")}`))),
    help(
      anchors.length > 0
        ? `Anchored ${anchorWords(anchors)}`
        : "No final anchor yet, so its receipt proves no time.",
    ),
    evidenceButtons(session, {
      what: "receipt",
      of: `entry ${index}`,
      path: `/v1/receipts/${index}`,
      fileName: `${stampedFile?.name ?? `entry-${index}`}.peak.json`,
      hasSalts: false,
      stampedFile,
    }),
  );
}

/** The earliest stamp of `file`, under the first kind of digest that the log has. */
async function stampOf(
  file: File,
  session: Session,
  progress: (share: number) => void,
): Promise<FoundStamp | undefined> {
  async function* watched(): AsyncGenerator<Uint8Array> {
    let done = 0;
    for await (const chunk of chunks(file)) {
      yield chunk;
      progress((done += chunk.length) / file.size);
    }
  }
  for (const kind of KINDS) {
    const digest = await fileDigest(kind, watched()).catch((error: unknown) => {
      // A file that is not JSON has no digest of that kind.
      if (error instanceof Fault) return null;
      throw badQuestion("the file could not be read: it may be a folder, or have moved or changed");
    });
    const found = digest && (await session.get<FoundStamps>(ROUTE, { digest })).stamps[0];
    if (found) return found;
  }
  return undefined;
}

function fileFinder(session: Session): HTMLElement {
  const picker = el("input", { type: "file", name: "file", multiple: "" });
  const note = el("p", { class: "help", role: "status" });
  const answers = el("div", { id: "file-stamps" });
  let asking = new AbortController();

  const answerFor = async (file: File, signal: AbortSignal): Promise<Child[]> => {
    const progress = (share: number): void => {
      signal.throwIfAborted();
      note.replaceChildren("Reading ", foreign(file.name), `: ${Math.floor(share * 20) * 5}%`);
    };
    try {
      const stamp = await stampOf(file, session, progress);
      if (stamp) return [el("ul", { class: "rows" }, stampRow(stamp, session, file))];
      const why =
        "Any change to a file makes it another file, even saving it again. A stamp can also have been forgotten on request.";
      return [
        el(
          "div",
          { class: "notice", "data-tone": "wait" },
          el("p", {}, "This log has no stamp of this file."),
          help(why),
        ),
      ];
    } catch (error) {
      return [problem(error)];
    }
  };
  const find = async (files: File[]): Promise<void> => {
    asking.abort();
    const { signal } = (asking = new AbortController());
    answers.replaceChildren();
    for (const file of files) {
      const answer = await answerFor(file, signal);
      if (signal.aborted) return;
      answers.append(el("h4", {}, foreign(file.name)), ...present(answer));
    }
    note.replaceChildren();
  };
  picker.addEventListener("change", () => {
    void find([...(picker.files ?? [])]);
    picker.value = ""; // Choosing the same file again must count as a change.
  });

  const zone = el(
    "label",
    { class: "file-zone screen-only" },
    picker,
    el("strong", {}, "Choose or drop files to find their stamps"),
    el(
      "span",
      { class: "help" },
      "The log knows no file's name. Only a fingerprint (digest) goes to the node.",
    ),
  );
  // Anywhere else on the page, a dropped file goes to the verifier.
  for (const type of ["dragover", "drop"]) {
    zone.addEventListener(type, (event) => {
      event.stopPropagation();
      document.body.classList.remove("dragging");
    });
  }
  return el("div", {}, zone, note, answers);
}

/** The hex digits of a digest as people paste it: in either case, after `0x` or the name of its algorithm. */
function digitsOf(typed: string): string {
  const [, digits] = /^(?:\w+:)?(?:0x)?([\da-f]{0,64})$/.exec(typed.trim().toLowerCase()) ?? [];
  if (digits !== undefined) return digits;
  throw badQuestion(
    "a digest has up to 64 of the digits 0-9 and a-f. The log knows no file's name, so choose the file itself",
  );
}

async function results(query: Query, session: Session): Promise<Child[]> {
  const { before = "" } = query;
  const filters = { digest: digitsOf(query.digest ?? ""), ...timesOf(query) };
  const found = await gather(before, async (from) => {
    const reply = await session.get<FoundStamps>(ROUTE, {
      ...filters,
      before: from,
      limit: String(PAGE_ROWS),
    });
    return { rows: reply.stamps, total: reply.total, stoppedAt: reply.stopped_at?.toString() ?? null };
  });
  const isFiltered = Object.values(filters).some(Boolean);
  const last = found.rows.at(-1);
  const none = isFiltered || before ? "No stamp matches." : "This log has no stamps.";
  const some =
    filters.digest.length === DIGEST_DIGITS
      ? "The earliest stamp of this digest"
      : countWords(found, "stamp", Boolean(before)) + dayWords(query);
  return [
    el(
      "p",
      { class: "spread count" },
      el("strong", { id: "stamp-count" }, last ? some : none),
      isFiltered && link("stamps", {}, "Show all stamps"),
    ),
    el("ul", { id: "stamp-list", class: "rows" }, ...found.rows.map((stamp) => stampRow(stamp, session))),
    el(
      "p",
      { class: "spread pager" },
      before && link("stamps", { ...query, before: "" }, "Newest stamps"),
      last && hasMore(found) && link("stamps", { ...query, before: String(last.index) }, "Older stamps"),
    ),
  ];
}

export const stampsView: View = (query, session) => ({
  head: [
    title("Stamped files"),
    fileFinder(session),
    question(
      "stamps",
      "Search",
      field("Digest, or its start", input("digest", query)),
      ...dayFields("Stamped on", query),
    ),
  ],
  load: () => results(query, session),
});
