import type { DialogMessage as Entry } from "../protocol.generated";
import type { Position } from "../reader/messages";
import type { SessionKey } from "../sessions";
import { drawMessage, drawSteps, element, isStep, splitIntoBlocks } from "./blocks";
import { ask } from "./host";
import { markOccurrences } from "./marks";
import { occurrenceOf, type Stop } from "./occurrences";

const PAGE = 60;
const LEAD_IN = 15;
const END_PIXELS = 15;
// In window heights. They differ enough that what was just dropped is not loaded again at once.
const LOAD_WITHIN = 1.5;
const DROP_BEYOND = 6;

interface Block {
  first: number;
  last: number;
  /** Changes whenever the block must be drawn again. */
  key: string;
  element: HTMLElement;
}

/** Renders only the entries near the screen, so that a long session opens as fast as a short one. */
export class Transcript {
  readonly element = element("div", "transcript");
  private entries: Entry[] = [];
  private total = 0;
  private hasRead = false;
  private blocks: Block[] = [];
  private stops = new Map<number, Stop[]>();
  private current?: Stop;
  /** As of the last scroll. A resize may push the end off the screen, but does not change this. */
  private isAtEnd = false;
  private readonly unfolded = new Set<number>();
  private queue: Promise<void> = Promise.resolve();

  constructor(
    private readonly session: SessionKey,
    private readonly scroller: HTMLElement,
    private readonly onFailure: (error: Error) => void,
  ) {
    this.element.addEventListener("click", ({ target }) => {
      const control = (target as Element).closest("summary, .whole");
      const block = this.blocks.find((one) => one.element === control?.parentElement);
      if (block?.element instanceof HTMLDetailsElement && block.element.open) {
        for (let entry = block.first; entry <= block.last; entry++) {
          this.unfolded.delete(entry);
        }
      } else if (block) {
        this.unfolded.add(block.first).add(block.last);
        if (control?.matches(".whole")) {
          this.draw();
        }
      }
    });
  }

  get position(): Position | undefined {
    const block = this.topBlock();
    if (!block) {
      return undefined;
    }
    const top = this.scroller.getBoundingClientRect().top;
    const held = this.entries.map(({ entry }) => entry);
    const entry =
      held.find((one) => one >= block.first && (this.boxOf(one)?.bottom ?? 0) > top + 1) ??
      block.first;
    const box = this.boxOf(entry);
    return {
      entry,
      fraction: box?.height ? (top - box.top) / box.height : 0,
      unfolded: held.filter((one) => this.unfolded.has(one)),
    };
  }

  goToStart(): Promise<void> {
    return this.move(async () => {
      await this.load(0);
      this.scroller.scrollTop = 0;
    });
  }

  restore(position: Position): Promise<void> {
    return this.move(async () => {
      for (const entry of position.unfolded) {
        this.unfolded.add(entry);
      }
      await this.load(position.entry);
      this.scrollTo(position);
      // The scroll stops short if too little is loaded below.
      await this.fill();
      this.scrollTo(position);
    });
  }

  /** For a position among the loaded entries. */
  scrollTo({ entry, fraction }: Position): void {
    const box = this.boxOf(entry);
    if (box) {
      const { top } = this.scroller.getBoundingClientRect();
      this.scroller.scrollTop += Math.round(box.top + fraction * box.height - top);
    }
  }

  goToEnd(): Promise<void> {
    return this.move(() => this.showEnd());
  }

  goToStop(stop: Stop): Promise<void> {
    return this.move(async () => {
      this.current = stop;
      this.unfolded.add(stop.entry);
      await this.load(stop.entry);
      const mark = this.markCurrent();
      if (mark) {
        // Centring with `scrollIntoView` would also scroll VS Code's frame around the page.
        mark.scrollIntoView({ block: "nearest" });
        const { top, height } = this.scroller.getBoundingClientRect();
        this.scroller.scrollTop += mark.getBoundingClientRect().top - top - height / 2;
      }
    });
  }

  showStops(stops: Stop[], current: Stop | undefined): void {
    this.stops = Map.groupBy(stops, ({ entry }) => entry);
    this.current = current;
    this.draw();
  }

  /** Reads the loaded entries again, since an agent may also rewrite or remove entries. */
  refresh(): Promise<void> {
    return this.enqueue(async () => {
      const from = this.entries[0]?.entry ?? 0;
      const hasEnd = this.end >= this.total;
      this.entries = await this.read(from, this.entries.length + (hasEnd ? PAGE : 0) || PAGE);
      this.draw();
      if (this.isAtEnd || (this.entries.length === 0 && this.total > 0)) {
        await this.showEnd();
      }
    });
  }

  onScroll(): Promise<void> {
    // The user may have scrolled away while a refresh is waiting for the server.
    this.isAtEnd &&= this.below < END_PIXELS;
    return this.move(async () => {});
  }

  onResize(): Promise<void> {
    return this.enqueue(async () => {});
  }

  private get end(): number {
    return (this.entries.at(-1)?.entry ?? -1) + 1;
  }

  private get below(): number {
    return this.scroller.scrollHeight - this.scroller.scrollTop - this.scroller.clientHeight;
  }

  private move(job: () => Promise<void>): Promise<void> {
    return this.enqueue(async () => {
      await job();
      await this.fill();
      const isVisible = this.scroller.clientHeight > 0;
      this.isAtEnd = isVisible && this.end >= this.total && this.below < END_PIXELS;
    });
  }

  private async showEnd(): Promise<void> {
    await this.load(Math.max(0, this.total - 1));
    this.scroller.scrollTop = this.scroller.scrollHeight;
  }

  /** A folded step is not on screen, so the box is that of its block. */
  private boxOf(entry: number): DOMRect | undefined {
    const drawn = this.element.querySelector(`[data-entry="${entry}"]`);
    return (drawn?.closest("details:not([open])") ?? drawn)?.getBoundingClientRect();
  }

  private enqueue(job: () => Promise<void>): Promise<void> {
    this.queue = this.queue
      .then(job)
      .then(() => this.fill())
      .catch((error) => (this.element.isConnected ? this.onFailure(error) : undefined));
    return this.queue;
  }

  private async read(from: number, count: number): Promise<Entry[]> {
    const { entries, total } = await ask(this.session, "read", { from, count });
    if (!this.element.isConnected) {
      throw new Error("The reader now shows another session.");
    }
    this.total = total;
    this.hasRead = true;
    return entries;
  }

  private async load(entry: number): Promise<void> {
    if (!this.entries.some((held) => held.entry === entry)) {
      this.entries = await this.read(Math.max(0, entry - LEAD_IN), PAGE);
    }
    this.draw();
  }

  /** Loads what is about to come on screen, and drops what is far from it. */
  private async fill(): Promise<void> {
    const { scroller } = this;
    while (this.element.isConnected && scroller.clientHeight > 0 && this.entries[0]) {
      const near = scroller.clientHeight * LOAD_WITHIN;
      const [first, held] = [this.entries[0].entry, this.entries.length];
      if (this.end < this.total && this.below < near) {
        this.entries = [...this.entries, ...(await this.read(this.end, PAGE))];
      } else if (first > 0 && scroller.scrollTop < near) {
        const from = Math.max(0, first - PAGE);
        this.entries = [...(await this.read(from, first - from)), ...this.entries];
      }
      if (this.entries.length === held) {
        return this.dropFar();
      }
      this.draw();
    }
  }

  private dropFar(): void {
    const far = this.scroller.clientHeight * DROP_BEYOND;
    const near = this.blocks.filter((block) => {
      const { top, bottom } = block.element.getBoundingClientRect();
      return bottom > -far && top < far;
    });
    const [first, last] = [near[0]?.first ?? 0, near.at(-1)?.last ?? this.total];
    if (this.entries.length > 3 * PAGE && near.length < this.blocks.length) {
      this.entries = this.entries.filter(({ entry }) => first <= entry && entry <= last);
      this.draw();
    }
  }

  /** Leaves unchanged blocks alone, with any selection in them, and keeps the screen still. */
  private draw(): void {
    const anchor = this.topBlock();
    const offset = anchor?.element.getBoundingClientRect().top ?? 0;
    const before = new Map(this.blocks.map((block) => [block.key, block]));
    this.blocks = splitIntoBlocks(this.entries).map((entries) => {
      const isUnfolded = entries.some(({ entry }) => this.unfolded.has(entry));
      const stops = entries.map(({ entry }) => this.stops.get(entry));
      const key = JSON.stringify([entries, stops, !isStep(entries[0]) && isUnfolded]);
      const block = before.get(key) ?? this.drawBlock(entries, key, isUnfolded);
      before.delete(key);
      if (block.element instanceof HTMLDetailsElement) {
        block.element.open = isUnfolded;
      }
      return block;
    });
    for (const block of before.values()) {
      block.element.remove();
    }
    this.blocks.forEach((block, index) => {
      const occupant = this.element.children[index] ?? null;
      if (occupant !== block.element) {
        this.element.insertBefore(block.element, occupant);
      }
    });
    this.element.classList.toggle("empty", this.total === 0 && this.hasRead);
    this.markCurrent();
    const same = this.blocks.find(
      ({ first, last }) => anchor && first <= anchor.first && anchor.first <= last,
    );
    if (same) {
      this.scroller.scrollTop += same.element.getBoundingClientRect().top - offset;
    }
  }

  private drawBlock(entries: [Entry, ...Entry[]], key: string, isUnfolded: boolean): Block {
    const [head] = entries;
    const drawn = isStep(head) ? drawSteps(entries) : drawMessage(head, isUnfolded);
    drawn.querySelectorAll(".text").forEach((text, index) => {
      markOccurrences(text, this.stops.get(head.entry + index) ?? []);
    });
    return { first: head.entry, last: head.entry + entries.length - 1, key, element: drawn };
  }

  private markCurrent(): Element | undefined {
    this.element.querySelector(".current")?.classList.remove("current");
    const { current } = this;
    const text = this.element.querySelector(`[data-entry="${current?.entry}"] .text`);
    if (!current || !text) {
      return undefined;
    }
    const index = occurrenceOf(
      text.textContent ?? "",
      this.stops.get(current.entry) ?? [],
      current,
    );
    const found = text.querySelector(`[data-occurrence="${index}"]`) ?? text;
    found.classList.add("current");
    return found;
  }

  private topBlock(): Block | undefined {
    const { top } = this.scroller.getBoundingClientRect();
    return this.blocks.find((block) => block.element.getBoundingClientRect().bottom > top + 1);
  }
}
