import type { Entry, Match, SessionKey } from "../protocol";
import { drawMessage, drawSteps, element, isStep, splitIntoBlocks } from "./blocks";
import { ask } from "./host";
import { markOf, markWords } from "./marks";

const PAGE = 60;
const LEAD_IN = 15;
// In heights of the window. The gap between them keeps loading and dropping from taking turns.
const LOAD_WITHIN = 1.5;
const DROP_BEYOND = 6;

interface Block {
  first: number;
  last: number;
  /** Changes whenever the block must be drawn again. */
  picture: string;
  element: HTMLElement;
}

/** Holds only the entries near the screen, so that a session's length costs nothing. */
export class Transcript {
  readonly element = element("div", "transcript");
  private entries: Entry[] = [];
  private total = 0;
  private hasRead = false;
  private blocks: Block[] = [];
  private matches = new Map<number | undefined, Match[]>();
  private current?: Match;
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

  /** The entry at the top of the screen. */
  get top(): number | undefined {
    return this.topBlock()?.first;
  }

  goTo(entry: number): Promise<void> {
    return this.enqueue(async () => {
      await this.load(entry);
      if (entry === 0) {
        this.scroller.scrollTop = 0;
      } else {
        this.blocks.find(({ last }) => last >= entry)?.element.scrollIntoView();
      }
    });
  }

  goToEnd(): Promise<void> {
    return this.enqueue(async () => {
      await this.load(Math.max(0, this.total - 1));
      this.scroller.scrollTop = this.scroller.scrollHeight;
    });
  }

  goToMatch(match: Match): Promise<void> {
    return this.enqueue(async () => {
      const entry = match.entry ?? 0;
      this.current = match;
      this.unfolded.add(entry);
      await this.load(entry);
      this.markCurrent()?.scrollIntoView({ block: "center" });
    });
  }

  showMatches(matches: Match[], current: Match | undefined): void {
    this.matches = new Map();
    for (const match of matches) {
      this.matches.set(match.entry, [...(this.matches.get(match.entry) ?? []), match]);
    }
    this.current = current;
    this.draw();
  }

  /** Reads what is held again, as an agent may also rewrite or take back entries. */
  refresh(): Promise<void> {
    return this.enqueue(async () => {
      const from = this.entries[0]?.entry ?? 0;
      const hasEnd = this.end >= this.total;
      const entries = await this.read(from, this.entries.length + (hasEnd ? PAGE : 0) || PAGE);
      const isFollowing = hasEnd && this.scroller.scrollTop > 0 && this.below < LEAD_IN;
      this.entries = entries;
      this.draw();
      if (isFollowing || (entries.length === 0 && this.total > 0)) {
        await this.load(Math.max(0, this.total - 1));
        this.scroller.scrollTop = this.scroller.scrollHeight;
      }
    });
  }

  onScroll(): Promise<void> {
    return this.enqueue(async () => {});
  }

  private get end(): number {
    return (this.entries.at(-1)?.entry ?? -1) + 1;
  }

  private get below(): number {
    return this.scroller.scrollHeight - this.scroller.scrollTop - this.scroller.clientHeight;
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
      throw new Error("The reader has gone on to another session.");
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
    const before = new Map(this.blocks.map((block) => [block.picture, block]));
    this.blocks = splitIntoBlocks(this.entries).map((entries) => {
      const isUnfolded = entries.some(({ entry }) => this.unfolded.has(entry));
      const matches = entries.map(({ entry }) => this.matches.get(entry));
      const picture = JSON.stringify([entries, matches, !isStep(entries[0]) && isUnfolded]);
      const block = before.get(picture) ?? this.drawBlock(entries, picture, isUnfolded);
      before.delete(picture);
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

  private drawBlock(entries: [Entry, ...Entry[]], picture: string, isUnfolded: boolean): Block {
    const [head] = entries;
    const drawn = isStep(head) ? drawSteps(entries) : drawMessage(head, isUnfolded);
    drawn.querySelectorAll(".text").forEach((text, index) => {
      markWords(text, this.matches.get(head.entry + index) ?? []);
    });
    return { first: head.entry, last: head.entry + entries.length - 1, picture, element: drawn };
  }

  private markCurrent(): Element | undefined {
    this.element.querySelector(".current")?.classList.remove("current");
    const text = this.element.querySelector(`[data-entry="${this.current?.entry}"] .text`);
    const found = text && this.current ? (markOf(text, this.current) ?? text) : undefined;
    found?.classList.add("current");
    return found;
  }

  private topBlock(): Block | undefined {
    const { top } = this.scroller.getBoundingClientRect();
    return this.blocks.find((block) => block.element.getBoundingClientRect().bottom > top + 1);
  }
}
