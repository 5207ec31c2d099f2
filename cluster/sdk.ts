import heldout from "../package.json" with { type: "json" };
import { faultError } from "../runtime/errors.ts";

/** Loads a module that needs Temporal's packages, which only those who use a cluster install. */
export async function withTemporal<Module>(load: () => Promise<Module>): Promise<Module> {
  try {
    return await load();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_MODULE_NOT_FOUND") throw error;
    throw faultError(
      "temporal-not-installed",
      "A cluster needs Temporal's packages, which are large and so are not installed with heldout.",
      `Install them beside it: npm install ${Object.keys(heldout.peerDependencies).join(" ")}`,
      error,
    );
  }
}
