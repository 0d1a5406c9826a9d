import { ApiError, send } from "@/api/client";
import { chunksOf, RECONNECT_MS, throttled } from "@/api/streams";

import { append, endOf, head, NOTHING, type Piece, type Size, tail } from "./bytes";
import { readPiece } from "./source";

/** What one step of scrolling reads. */
const PAGE: Size = { bytes: 64 * 1024, lines: 300 };
/** All that is held and drawn, however long the log is. */
const WINDOW: Size = { bytes: 4 * PAGE.bytes, lines: 4 * PAGE.lines };
/** A byte more than a page, so that a line cut off by the read does not fit, and is left out. */
const READ = PAGE.bytes + 1;
const SILENCE_MS = 300;

export interface View {
  /** Missing until the first answer. */
  piece?: Piece;
  /** The furthest byte seen. */
  size: number;
  /** Whether nothing came after the piece when that was read. */
  reachesEnd: boolean;
  follows: boolean;
  /** The byte that a jump has led to. Each jump makes a new object. */
  target?: { offset: number };
  error?: Error;
}

/** A window that slides over a log. It does one thing at a time: a jump ends whatever was under way. */
export class LogReader {
  #view: View = { size: 0, reachesEnd: false, follows: true };
  #work?: AbortController;
  readonly #url: string;
  readonly #listeners = new Set<() => void>();

  constructor(url: string) {
    this.#url = url;
  }

  view = (): View => this.#view;

  subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  /** Goes to the end, and stays with it. */
  follow(): void {
    const held = this.#view.reachesEnd && !this.#view.follows ? this.#view.piece : undefined;
    this.#show({ follows: true, target: undefined });
    this.#start((signal) => this.#stream(held, signal));
  }

  /** Holds the window still. */
  unfollow(): void {
    if (!this.#view.follows) return;
    this.#show({ follows: false, reachesEnd: !this.#work });
    this.rest();
  }

  /** Gives up the connection. */
  rest(): void {
    this.#work?.abort();
    this.#work = undefined;
  }

  jump(offset: number): void {
    this.unfollow();
    const { piece } = this.#view;
    if (piece && piece.start <= offset && offset < endOf(piece)) {
      this.rest();
      return this.#show({ target: { offset } });
    }
    this.#start(async (signal) => {
      const [before, after] = await Promise.all([this.#before(offset, signal), this.#after(offset, signal)]);
      return { piece: append(before, after.page.bytes), reachesEnd: after.isLast, target: { offset } };
    });
  }

  readEarlier(): void {
    const { piece, reachesEnd } = this.#view;
    if (this.#work || !piece || piece.start === 0) return;
    this.#start(async (signal) => {
      const kept = head(append(await this.#before(piece.start, signal), piece.bytes), WINDOW);
      return { piece: kept, reachesEnd: reachesEnd && endOf(kept) === endOf(piece) };
    });
  }

  readLater(): void {
    const { piece, reachesEnd } = this.#view;
    if (this.#work || !piece || reachesEnd) return;
    this.#start(async (signal) => {
      const { page, isLast } = await this.#after(endOf(piece), signal);
      return { piece: tail(append(piece, page.bytes), WINDOW), reachesEnd: isLast };
    });
  }

  async #before(offset: number, signal: AbortSignal): Promise<Piece> {
    const start = Math.max(0, offset - READ);
    return offset === 0 ? NOTHING : tail(await readPiece(this.#url, start, offset - start, signal), PAGE);
  }

  async #after(offset: number, signal: AbortSignal): Promise<{ page: Piece; isLast: boolean }> {
    const read = await readPiece(this.#url, offset, READ, signal);
    const page = head(read, PAGE);
    return { page, isLast: endOf(page) === endOf(read) };
  }

  async #stream(piece: Piece | undefined, signal: AbortSignal): Promise<Partial<View>> {
    let isOpen = true;
    const publish = throttled(() => isOpen && !signal.aborted && this.#show({ piece, error: undefined }));
    for (;;) {
      try {
        const from = piece ? `offset=${endOf(piece)}` : `tail=${PAGE.lines}`;
        const response = await send(`${this.#url}&${from}&follow=true`, { signal });
        piece ??= { ...NOTHING, start: Number(response.headers.get("Iruka-Offset")) };
        // A task may be silent for long. An empty log is shown only if no text comes right away.
        setTimeout(publish, SILENCE_MS);
        for await (const chunk of chunksOf(response)) {
          piece = tail(append(piece, chunk), WINDOW);
          publish();
        }
        isOpen = false;
        return { piece, reachesEnd: true };
      } catch (error) {
        if (signal.aborted || (error instanceof ApiError && error.status < 500)) throw error;
        this.#show({ error: error as Error });
        await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
      }
    }
  }

  #start(work: (signal: AbortSignal) => Promise<Partial<View>>): void {
    this.rest();
    const { signal } = (this.#work = new AbortController());
    const end = (change: Partial<View>) => {
      if (signal.aborted) return;
      this.#work = undefined;
      this.#show({ error: undefined, ...change });
    };
    work(signal).then(end, (error: Error) => end({ error }));
  }

  #show(change: Partial<View>): void {
    const size = Math.max(this.#view.size, endOf(change.piece ?? NOTHING));
    this.#view = { ...this.#view, ...change, size };
    this.#listeners.forEach((listener) => listener());
  }
}
