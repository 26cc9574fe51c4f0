/** What the verifier itself knows of chains. None of it comes from a receipt. */
import table from "../chains.json" with { type: "json" };

export interface Chain {
  name: string;
  /** Seconds by which a final block can have been made after its own time. Null if unknown. */
  slack: number | null;
  /** Seconds by which a block's time can be ahead of the true time. Null if unknown. */
  lead: number | null;
  /** Anyone can make such a chain say anything, or it may be discarded. */
  test: boolean;
}

export const ANVIL = 31_337;

const families: Record<string, { clock: { behind: number; ahead: number } | null } | undefined> =
  table.families;

const CHAINS = new Map<number, Chain>(
  table.chains.map(({ id, name, family, test }) => [
    id,
    {
      name,
      slack: families[family]?.clock?.behind ?? null,
      lead: families[family]?.clock?.ahead ?? null,
      test,
    },
  ]),
);

export const chainOf = (id: number): Chain =>
  CHAINS.get(id) ?? { name: `chain ${id}`, slack: null, lead: null, test: false };

/** Unix seconds as `2026-03-02 09:14:23 UTC`. */
export function formatTime(seconds: number): string {
  const date = new Date(seconds * 1000);
  if (Number.isNaN(date.getTime())) return `Unix time ${seconds}`;
  return date.toISOString().replace("T", " ").replace(".000Z", " UTC");
}
