declare module "lz4js" {
  const lz4: {
    compress(bytes: Uint8Array): Uint8Array;
    decompress(frame: Uint8Array, size?: number): Uint8Array;
  };
  export default lz4;
}
