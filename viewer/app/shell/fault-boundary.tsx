import { Component, type ReactNode } from "react";
import { Failure } from "../parts/states.tsx";

/** Keeps the rest of the app usable when a page cannot be drawn. */
export class FaultBoundary extends Component<{ children: ReactNode }, { fault?: string }> {
  override state: { fault?: string } = {};

  static getDerivedStateFromError(error: unknown) {
    return { fault: String(error) };
  }

  override render() {
    return this.state.fault ? <Failure message={this.state.fault} /> : this.props.children;
  }
}
