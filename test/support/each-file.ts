import { afterAll } from "vitest";
import { removeTempFolders } from "./folders.ts";

afterAll(removeTempFolders);
