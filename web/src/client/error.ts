/** A refusal by the node or the client, or a failure to reach the node. It never holds the token. */
export class ClientError extends Error {
  override readonly name = "ClientError";

  constructor(
    /** A stable name for programs to go by: the node's own, or one that the README lists. */
    readonly code: string,
    message: string,
    /** The reply's HTTP status, if the node refused. */
    readonly status: number | null = null,
    /** The next step, if the node named one. */
    readonly hint: string | null = null,
  ) {
    super(message);
  }
}
