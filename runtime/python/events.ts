/** Progress of the first installation. Nothing is emitted when the environment is already there. */
export type PythonEvent = {
  type: "python-setup";
  step: "creating" | "installing" | "ready";
  message: string;
};
