// Seeded randomness for the simulations.
import { xoroshiro128plus } from "pure-rand";

/** FNV-1a with a final mix. */
export function hash(...parts) {
  let value = 0x811c9dc5;
  const text = parts.join("|");
  for (let at = 0; at < text.length; at++) value = Math.imul(value ^ text.charCodeAt(at), 0x01000193);
  value = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  value = Math.imul(value ^ (value >>> 13), 0xc2b2ae35);
  return (value ^ (value >>> 16)) >>> 0;
}

export const chance = (...parts) => hash(...parts) / 2 ** 32;

export function randomFrom(...parts) {
  const generator = xoroshiro128plus(hash(...parts));
  const next = () => (generator.unsafeNext() >>> 0) / 2 ** 32;
  // Its first numbers follow its seed too closely.
  for (let step = 0; step < 8; step++) next();
  const weighted = (weights) => {
    let left = next() * weights.reduce((a, b) => a + b);
    for (const [index, weight] of weights.entries()) {
      left -= weight;
      if (left < 0) return index;
    }
    return weights.length - 1;
  };
  return { next, weighted, between: ([low, high]) => low + next() * (high - low) };
}
