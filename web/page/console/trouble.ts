/** What went wrong between the page and the node, in plain words. */
import { ClientError } from "../../src/index.js";
import { button, el, foreign, sentence } from "../dom.js";

/** The statuses that only something in front of a node sends. */
const GATEWAY_STATUSES = [502, 504];

export const hung = (): ClientError => new ClientError("node_hung", "the node is not answering");

/** For a question that the page itself refuses to send. */
export const badQuestion = (message: string): ClientError => new ClientError("bad_question", message);

export const hasCode = (error: unknown, code: string): boolean =>
  error instanceof ClientError && error.code === code;

interface Trouble {
  what: string;
  advice: string | null;
}

function proxyTrouble(status: number | null): Trouble {
  // A browser hides the status of a redirect that it was told not to follow.
  if (status === 0 || status === 401 || status === 403 || status === 407) {
    return {
      what: "A proxy in front of the node turned the request away.",
      advice:
        "It may want you to sign in again: reload the page. It must also pass the token on to the node.",
    };
  }
  return {
    what: `A proxy answered in the node's place${status === null ? "" : `, with error ${status}`}.`,
    advice: "The node behind it may be stopped or restarting. If this lasts, tell the log's keeper.",
  };
}

function troubleOf(error: unknown): Trouble {
  if (!(error instanceof ClientError)) {
    return {
      what: "The page could not make sense of the reply.",
      advice: "Reload the page, in case the node was upgraded.",
    };
  }
  if (error.code === "not_a_node" || GATEWAY_STATUSES.includes(error.status ?? 0)) {
    return proxyTrouble(error.status);
  }
  switch (error.code) {
    case "node_hung":
      return {
        what: "The node is not answering.",
        advice: "It was asked, and sent nothing back. It may be frozen or overloaded: tell the log's keeper.",
      };
    case "node_unreachable":
      return {
        what: "The node cannot be reached.",
        advice: "It may be stopped, or your connection may be down.",
      };
    case "bad_settings":
      return {
        what: "The node cannot read its settings, so it cannot say whether it is anchoring.",
        advice: `The log's keeper must correct this: ${error.message}`,
      };
    case "unauthorized":
      return { what: "The node does not know this token, or it has been revoked.", advice: null };
    case "forbidden":
      return {
        what: "This token lacks the read scope.",
        advice: "Ask the log's keeper for one that has it.",
      };
    default:
      // A hint names commands. They help only where the fault is the node's, and the keeper has to act.
      return {
        what: sentence(error.message),
        advice: error.hint && (error.status ?? 0) >= 500 ? `For the log's keeper: ${error.hint}` : null,
      };
  }
}

/** Whether asking the same again could give another answer. */
const mayPass = (error: unknown): boolean =>
  !(error instanceof ClientError) ||
  /^(node_|not_a_node|bad_settings)/.test(error.code) ||
  (error.status ?? 0) >= 500;

export function problem(error: unknown, retry?: () => void): HTMLElement {
  const { what, advice } = troubleOf(error);
  return el(
    "div",
    { class: "notice", "data-tone": "bad", role: "alert" },
    el("p", {}, foreign(what, 600)),
    advice && el("p", { class: "help" }, foreign(advice, 600)),
    retry && mayPass(error) && button("Try again", retry),
  );
}
