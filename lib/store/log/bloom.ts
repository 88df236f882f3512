/** FNV-1a, one character at a time, so that the pieces of a text can be hashed without being cut out. */
export const EMPTY_HASH = 0x811c9dc5 | 0;

export function extendHash(hash: number, code: number): number {
  return Math.imul(hash ^ code, 0x01000193);
}

export function hashOf(text: string): number {
  let hash = EMPTY_HASH;
  for (let index = 0; index < text.length; index++) hash = extendHash(hash, text.charCodeAt(index));
  return hash;
}

/** A set that may wrongly say yes, and never wrongly says no. */
export class Bloom {
  private readonly bits: Uint8Array;
  private readonly probes: number;

  constructor(hashes: Set<number>, bitsPerMember: number) {
    this.bits = new Uint8Array(Math.ceil((hashes.size * bitsPerMember) / 8) + 1);
    this.probes = Math.round(bitsPerMember * Math.LN2);
    for (const hash of hashes)
      for (let probe = 0; probe < this.probes; probe++) {
        const bit = this.bitFor(hash, probe);
        this.bits[bit >>> 3] = (this.bits[bit >>> 3] ?? 0) | (1 << (bit & 7));
      }
  }

  mayHaveAll(hashes: number[]): boolean {
    for (const hash of hashes)
      for (let probe = 0; probe < this.probes; probe++) {
        const bit = this.bitFor(hash, probe);
        if (((this.bits[bit >>> 3] ?? 0) & (1 << (bit & 7))) === 0) return false;
      }
    return true;
  }

  private bitFor(hash: number, probe: number): number {
    let mixed = (hash + Math.imul(probe, 0x9e3779b9)) | 0;
    mixed = Math.imul(mixed ^ (mixed >>> 16), 0x85ebca6b);
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return ((mixed ^ (mixed >>> 16)) >>> 1) % (this.bits.length * 8);
  }
}
