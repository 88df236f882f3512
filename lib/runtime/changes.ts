import type { Topic } from "@/lib/model/topics";

interface Subscriber {
  onChange(topics: Topic[]): void;
  onClose(): void;
  /** The last event that it has sent to its client. */
  position(): number;
}

const COALESCE_MS = 40;
const REMOTE_WATCHER_MS = 30_000;

/** Says that something changed, not what: subscribers read it again, so a lost message is harmless. */
export class Changes {
  /** Goes up with every write. */
  revision = 0;
  private remoteWatcherAt = Number.NEGATIVE_INFINITY;
  private written: Promise<unknown> | null = null;
  private onWritten: (value: null) => void = () => {};
  private readonly subscribers = new Set<Subscriber>();
  private readonly writeListeners = new Set<() => void>();
  private readonly pending = new Set<Topic>();

  get hasSubscribers(): boolean {
    return this.subscribers.size > 0;
  }

  /** A dashboard is open, here or on another replica. */
  get isWatched(): boolean {
    return this.hasSubscribers || performance.now() - this.remoteWatcherAt < REMOTE_WATCHER_MS;
  }

  noteRemoteWatcher(): void {
    this.remoteWatcherAt = performance.now();
  }

  /** Resolves at the next write, without the delay that subscribers get. */
  nextWrite(): Promise<unknown> {
    this.written ??= new Promise((resolve) => {
      this.onWritten = resolve;
    });
    return this.written;
  }

  onWrite(listener: () => void): () => void {
    this.writeListeners.add(listener);
    return () => this.writeListeners.delete(listener);
  }

  publish(topic: Topic): void {
    if (topic === "records") {
      this.revision++;
      for (const listener of this.writeListeners) listener();
      this.onWritten(null);
      this.written = null;
    }
    if (!this.hasSubscribers) return;
    if (this.pending.size === 0) setTimeout(() => this.flush(), COALESCE_MS);
    this.pending.add(topic);
  }

  subscribe(subscriber: Subscriber): () => void {
    this.subscribers.add(subscriber);
    return () => this.subscribers.delete(subscriber);
  }

  positions(): number[] {
    return [...this.subscribers].map((subscriber) => subscriber.position());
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
