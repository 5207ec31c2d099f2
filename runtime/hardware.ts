import { availableParallelism, cpus, totalmem } from "node:os";
import { z } from "zod";

export const hardwareSchema = z.object({
  cpu: z.string(),
  cores: z.number(),
  memoryMb: z.number(),
  gpus: z.array(z.object({ name: z.string(), memoryMb: z.number(), driver: z.string() })),
});
export type Hardware = z.infer<typeof hardwareSchema>;

/** What this process may use, which in a container is less than the machine has. */
export function machineMemoryMb(): number {
  return Math.floor(Math.min(totalmem(), process.constrainedMemory() || Infinity) / 2 ** 20);
}

export function hardwareWith(devices: Hardware["gpus"]): Hardware {
  const gpus = devices.map(({ name, memoryMb, driver }) => ({ name, memoryMb, driver }));
  return { cpu: cpus()[0]?.model ?? "unknown", cores: availableParallelism(), memoryMb: machineMemoryMb(), gpus };
}
