import { coalesced } from "../concurrency";
import { MAX_QUERY } from "../protocol.generated";
import type { Place } from "../reader/messages";
import { ask, host } from "./host";
import { type Stop, sameStop, stopsOf } from "./occurrences";
import { Transcript } from "./transcript";

export interface Outputs {
  scroller: HTMLElement;
  count: HTMLElement;
  onFailure(error: Error): void;
}

/** One session on the page, with the search in it. */
export class Reading {
  readonly transcript: Transcript;
  readonly onScroll = coalesced(() => this.transcript.onScroll().then(() => this.save()));
  readonly onChange = coalesced(() => this.follow());
  private readonly search = coalesced(() => this.findStops());
  private stops: Stop[] = [];
  private searched?: string;
  private startsAtFirstMatch: boolean;

  constructor(
    readonly place: Place,
    private readonly outputs: Outputs,
  ) {
    this.transcript = new Transcript(place.session, outputs.scroller, outputs.onFailure);
    outputs.scroller.replaceChildren(this.transcript.element);
    outputs.count.textContent = "";
    const { position, stop } = place;
    this.startsAtFirstMatch = !position && !stop;
    host.setState(place);
    this.transcript.showStops(stop ? [stop] : [], stop);
    if (position) {
      void this.transcript.restore(position);
    } else {
      void (stop ? this.transcript.goToStop(stop) : this.transcript.goToStart());
    }
  }

  async find(query: string): Promise<void> {
    Object.assign(this.place, { query: query.slice(0, MAX_QUERY), stop: undefined });
    await this.search();
    if (this.searched === query && !this.place.stop) {
      await this.step(1);
    }
  }

  /** With no current match, it starts from the top of the screen. */
  async step(direction: 1 | -1): Promise<void> {
    const { stops, place } = this;
    if (place.stop) {
      place.stop = stops.at((stops.indexOf(place.stop) + direction) % stops.length);
    } else {
      const top = this.transcript.position?.entry ?? 0;
      place.stop =
        direction > 0
          ? (stops.find(({ entry }) => entry >= top) ?? stops[0])
          : (stops.findLast(({ entry }) => entry < top) ?? stops.at(-1));
    }
    this.showCount();
    if (place.stop) {
      await this.transcript.goToStop(place.stop);
    }
    this.save();
  }

  /** A new width wraps the text differently, which would move the user's place. */
  onResize(): void {
    if (this.place.position) {
      this.transcript.scrollTo(this.place.position);
    }
    void this.transcript.onResize();
  }

  save(): void {
    if (this.transcript.element.isConnected) {
      this.place.position = this.transcript.position ?? this.place.position;
      host.setState(this.place);
    }
  }

  private async follow(): Promise<void> {
    await this.transcript.refresh();
    await this.search();
    // It was opened with words but with no match to go to, as for a file's name.
    if (this.startsAtFirstMatch) {
      this.startsAtFirstMatch = false;
      await this.step(1);
    }
  }

  private async findStops(): Promise<void> {
    const { place } = this;
    const { session, query } = place;
    const found = query.trim() ? await ask(session, "matches", { query }).catch(() => []) : [];
    if (query !== place.query || !this.transcript.element.isConnected) {
      return;
    }
    this.searched = query;
    this.stops = stopsOf(found);
    place.stop &&= sameStop(this.stops, place.stop);
    this.transcript.showStops(this.stops, place.stop);
    this.showCount();
  }

  private showCount(): void {
    const { stops, place } = this;
    const number = place.stop ? `${stops.indexOf(place.stop) + 1} of ` : "";
    const count = stops.length > 0 ? `${number}${stops.length}` : "No matches";
    this.outputs.count.textContent = place.query.trim() ? count : "";
  }
}
