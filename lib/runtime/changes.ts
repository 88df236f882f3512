/** `records` is anything stored, `vitals` what was last observed, `adoptable` what could be adopted. */
export type Topic = "records" | "vitals" | "adoptable";

export interface Subscriber {
  onChange(topics: Topic[]): void;
  onClose(): void;
}

const COALESCE_MS = 40;

/** Says that something changed, not what: subscribers read it again, so a lost message is harmless. */
export class Changes {
  private readonly subscribers = new Set<Subscriber>();
  private readonly pending = new Set<Topic>();

  get hasSubscribers(): boolean {
    return this.subscribers.size > 0;
  }

  publish(topic: Topic): void {
    if (!this.hasSubscribers) return;
    if (this.pending.size === 0) setTimeout(() => this.flush(), COALESCE_MS);
    this.pending.add(topic);
  }

  subscribe(subscriber: Subscriber): () => void {
    this.subscribers.add(subscriber);
    return () => this.subscribers.delete(subscriber);
  }

  close(): void {
    for (const subscriber of this.subscribers) subscriber.onClose();
    this.subscribers.clear();
  }

  private flush(): void {
    const topics = [...this.pending];
    this.pending.clear();
    for (const subscriber of this.subscribers) subscriber.onChange(topics);
  }
}
