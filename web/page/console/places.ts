/** Keeps each view as the reader left it, so that Back and Forward return to the same place. */

/** How many views are kept. An older one is fetched again. */
const MAX_PLACES = 30;

export interface Place {
  address: string;
  /** The view itself, with whatever the reader has unfolded. */
  content: HTMLElement;
  scroll: number;
  focus: Element | null;
}

const places = new Map<number, Place>();
/** Entries of the history outlive a reload, so their keys must not start from the same number again. */
let lastKey = Date.now();

/** The key of the history's current entry, which gets one if it is new. */
export function currentKey(): number {
  const { place } = (history.state ?? {}) as { place?: number };
  if (place !== undefined) return place;
  history.replaceState({ place: ++lastKey }, "");
  return lastKey;
}

export function keepPlace(key: number, place: Place): void {
  places.set(key, place);
  const [oldest] = places.keys();
  if (places.size > MAX_PLACES && oldest !== undefined) places.delete(oldest);
}

export function takePlace(key: number): Place | undefined {
  const place = places.get(key);
  places.delete(key);
  return place?.address === location.hash ? place : undefined;
}

export function forgetPlaces(): void {
  places.clear();
}
