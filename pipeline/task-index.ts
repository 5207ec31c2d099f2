export { describeTask } from "./factory/folder.ts";
