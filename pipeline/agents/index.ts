export { llmBrainstormer } from "./brainstormer.ts";
export { llmDesigner } from "./designer.ts";
export { llmRefactor } from "./refactor.ts";
