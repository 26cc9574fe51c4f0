/** What the verifier itself knows of chains. None of it comes from a receipt. */

export interface Chain {
  name: string;
  /** Seconds by which a final block can have been made after its own time. Null if unknown. */
  slack: number | null;
  /** Anyone can make such a chain say anything, or it may be discarded. */
  test: boolean;
}

const SLOT = 12;
const OP_SEQUENCING_WINDOW = 43_200;
const ARBITRUM_DELAY = 86_400;

export const ANVIL = 31_337;

const CHAINS = new Map<number, Chain>([
  [1, { name: "Ethereum", slack: SLOT, test: false }],
  [11_155_111, { name: "Sepolia", slack: SLOT, test: true }],
  [17_000, { name: "Holesky", slack: SLOT, test: true }],
  [560_048, { name: "Hoodi", slack: SLOT, test: true }],
  [10, { name: "OP Mainnet", slack: OP_SEQUENCING_WINDOW, test: false }],
  [8453, { name: "Base", slack: OP_SEQUENCING_WINDOW, test: false }],
  [11_155_420, { name: "OP Sepolia", slack: OP_SEQUENCING_WINDOW, test: true }],
  [84_532, { name: "Base Sepolia", slack: OP_SEQUENCING_WINDOW, test: true }],
  [42_161, { name: "Arbitrum One", slack: ARBITRUM_DELAY, test: false }],
  [421_614, { name: "Arbitrum Sepolia", slack: ARBITRUM_DELAY, test: true }],
  [ANVIL, { name: "development chain 31337", slack: null, test: true }],
  [1337, { name: "development chain 1337", slack: null, test: true }],
]);

export const chainOf = (id: number): Chain =>
  CHAINS.get(id) ?? { name: `chain ${id}`, slack: null, test: false };

/** Unix seconds as `2026-03-02 09:14:23 UTC`. */
export function formatTime(seconds: number): string {
  const date = new Date(seconds * 1000);
  if (Number.isNaN(date.getTime())) return `Unix time ${seconds}`;
  return date.toISOString().replace("T", " ").replace(".000Z", " UTC");
}
