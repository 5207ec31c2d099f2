/** What an event means for the display. */
export interface Narration {
  /** A line that is printed for good, above the live display. */
  line?: string;
  /** Something under way, and what it is doing. Without `doing`, it has ended. */
  subject?: string;
  doing?: string;
  /** Starts a progress count, such as "0 of 20 nodes". Each later event with `advances` adds one. */
  expects?: { noun: string; done: number; total: number; secondsLeft?: number };
  advances?: boolean;
}
