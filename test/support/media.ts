/** Little-endian fields, each a value and its size in bytes, followed by a body. */
function withHeader(header: number[][], body: number[]): Buffer {
  const fields = header.map(([value = 0, bytes]) => Buffer.from(new Uint32Array([value]).buffer, 0, bytes));
  return Buffer.concat([...fields, Uint8Array.from(body)]);
}

const long = (value: number) => [value, 4];
const short = (value: number) => [value, 2];
const tag = (text: string) => long(Buffer.from(text).readUInt32LE());

/** A grey picture of 16 × 16 pixels, as a BMP file. */
export function bitmap(grey: number[]): Buffer {
  const header = [short(0x4d42), ...[822, 0, 54, 40, 16, 16].map(long), short(1), short(24), ...Array(6).fill(long(0))];
  const pixels = grey.flatMap((value) => [value, value, value]);
  return withHeader(header, pixels);
}

/** Eight-bit mono sound, as a WAV file. */
export function wave(samples: number[], rate = 8000): Buffer {
  const format = [tag("fmt "), long(16), short(1), short(1), long(rate), long(rate), short(1), short(8)];
  const header = [tag("RIFF"), long(36 + samples.length), tag("WAVE"), ...format, tag("data"), long(samples.length)];
  return withHeader(header, samples);
}
