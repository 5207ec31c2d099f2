import { chmod } from "node:fs/promises";
import { join } from "node:path";
import { tempFolder, writeFiles } from "../support/folders.ts";

const THREE_GPUS = `cat <<END
0, GPU-aaa1, NVIDIA A100-SXM4-40GB, 40960, 580.1
1, GPU-bbb2, NVIDIA A100-SXM4-40GB, 40960, 580.1
2, GPU-bbb3, Tesla T4, 15360, 580.1
END`;

/** An environment whose nvidia-smi is this shell script. */
export async function machineWithSmi(script = THREE_GPUS, path = process.env.PATH) {
  const folder = await writeFiles(await tempFolder(), { "nvidia-smi": `#!/bin/sh\nPATH=/usr/bin:/bin\n${script}` });
  await chmod(join(folder, "nvidia-smi"), 0o755);
  return { ...process.env, CUDA_VISIBLE_DEVICES: undefined, PATH: [folder, path].filter(Boolean).join(":") };
}
