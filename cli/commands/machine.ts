import type { Command } from "commander";
import { endpointFlags, flagFor, repeated } from "../flags.ts";
import { EXIT, type Perform } from "../perform.ts";

export function addMachineCommands(program: Command, perform: Perform): void {
  program
    .command("setup")
    .description("install the pinned Python environment")
    .option("--torch", "install torch too (the default where there is an NVIDIA GPU)")
    .option("--no-torch", "do not install torch")
    .action((flags) =>
      perform({
        work: async (common) => (await import("../../api/machine.ts")).setup({ ...flags, ...common }),
        render: (text) => text.renderSetup,
      }),
    );

  const doctor = program
    .command("doctor")
    .description("start Python, the sandbox and CUDA, call a model, and name the remedy for what fails")
    .addOption(flagFor("models", "--model <provider/name>", "a model to call (repeatable)", repeated))
    .option("--python <path>", "your own interpreter, in place of the pinned environment")
    .option("--gpus <list>", "NVIDIA devices, such as 0,2; or all (the default) or none")
    .action((flags) =>
      perform({
        work: async (common) => (await import("../../api/machine.ts")).doctor({ ...flags, ...common }),
        render: (text) => text.renderChecks,
        exit: ({ ok }) => (ok ? EXIT.done : EXIT.fault),
      }),
    );
  endpointFlags(doctor);
}
