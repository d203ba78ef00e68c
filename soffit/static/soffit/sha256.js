// SHA-256 (FIPS 180-4) of a file of any size. The browser's own needs the whole file in memory, and HTTPS.

const SLICE_BYTES = 2 ** 21; // A whole number of blocks, and few enough that the page stays alive.

const PRIMES = [];
for (let n = 2; PRIMES.length < 64; n++) if (PRIMES.every((prime) => n % prime)) PRIMES.push(n);
const fraction = (root) => (root % 1) * 2 ** 32;
const ROUNDS = Int32Array.from(PRIMES, (prime) => fraction(Math.cbrt(prime)));
const START = Int32Array.from(PRIMES.slice(0, 8), (prime) => fraction(Math.sqrt(prime)));

const turn = (word, bits) => (word >>> bits) | (word << (32 - bits));

export async function sha256(file) {
  const state = START.slice();
  const whole = file.size - (file.size % 64);
  for (let at = 0; at < whole; at += SLICE_BYTES) {
    absorb(state, new DataView(await file.slice(at, Math.min(at + SLICE_BYTES, whole)).arrayBuffer()));
  }
  const rest = new Uint8Array(await file.slice(whole).arrayBuffer());
  const padded = new Uint8Array(rest.length < 56 ? 64 : 128);
  padded.set([...rest, 0x80]);
  const last = new DataView(padded.buffer);
  last.setBigUint64(padded.length - 8, BigInt(file.size) * 8n);
  absorb(state, last);
  return Array.from(state, (word) => (word >>> 0).toString(16).padStart(8, "0")).join("");
}

function absorb(state, blocks) {
  const words = new Int32Array(64);
  for (let at = 0; at < blocks.byteLength; at += 64) {
    for (let i = 0; i < 16; i++) words[i] = blocks.getInt32(at + 4 * i);
    for (let i = 16; i < 64; i++) {
      const far = words[i - 15];
      const near = words[i - 2];
      const spread = (turn(far, 7) ^ turn(far, 18) ^ (far >>> 3)) + (turn(near, 17) ^ turn(near, 19) ^ (near >>> 10));
      words[i] = words[i - 16] + words[i - 7] + spread;
    }
    let a = state[0], b = state[1], c = state[2], d = state[3], e = state[4], f = state[5], g = state[6], h = state[7];
    for (let i = 0; i < 64; i++) {
      const first = (h + (turn(e, 6) ^ turn(e, 11) ^ turn(e, 25)) + ((e & f) ^ (~e & g)) + ROUNDS[i] + words[i]) | 0;
      const second = (turn(a, 2) ^ turn(a, 13) ^ turn(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
      h = g; g = f; f = e; e = (d + first) | 0;
      d = c; c = b; b = a; a = (first + second) | 0;
    }
    state[0] += a; state[1] += b; state[2] += c; state[3] += d;
    state[4] += e; state[5] += f; state[6] += g; state[7] += h;
  }
}
