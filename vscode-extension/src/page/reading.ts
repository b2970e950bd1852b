import { coalesced } from "../coalesced";
import { LONGEST_QUERY, type Match } from "../protocol";
import type { Place } from "../reader/messages";
import { ask, host } from "./host";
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
  private readonly search = coalesced(() => this.findMatches());
  private matches: Match[] = [];
  private searched?: string;

  constructor(
    readonly place: Place,
    private readonly outputs: Outputs,
  ) {
    this.transcript = new Transcript(place.session, outputs.scroller, outputs.onFailure);
    outputs.scroller.replaceChildren(this.transcript.element);
    outputs.count.textContent = "";
    const { top, match } = place;
    host.setState(place);
    this.transcript.showMatches(match ? [match] : [], match);
    void (match && top === undefined
      ? this.transcript.goToMatch(match)
      : this.transcript.goTo(top ?? 0));
  }

  async find(query: string): Promise<void> {
    Object.assign(this.place, { query: query.slice(0, LONGEST_QUERY), match: undefined });
    await this.search();
    if (this.searched === query && !this.place.match) {
      await this.step(1);
    }
  }

  /** With no current match, it starts from the top of the screen. */
  async step(direction: 1 | -1): Promise<void> {
    const { matches, place } = this;
    const top = this.transcript.top ?? 0;
    const below = Math.max(
      0,
      matches.findIndex(({ entry = 0 }) => entry >= top),
    );
    const index = place.match
      ? matches.indexOf(place.match) + direction
      : below - Number(direction < 0);
    place.match = matches.at(index % matches.length);
    this.showCount();
    if (place.match) {
      await this.transcript.goToMatch(place.match);
    }
    this.save();
  }

  private async follow(): Promise<void> {
    await this.transcript.refresh();
    await this.search();
  }

  private async findMatches(): Promise<void> {
    const { place } = this;
    const { session, query } = place;
    const found = query.trim() ? await ask(session, "matches", { query }).catch(() => []) : [];
    if (query !== place.query || !this.transcript.element.isConnected) {
      return;
    }
    this.searched = query;
    this.matches = found.filter(({ entry }) => entry !== undefined);
    const inEntry = this.matches.filter(({ entry }) => entry === place.match?.entry);
    place.match = inEntry.find(({ text }) => text === place.match?.text) ?? inEntry[0];
    this.transcript.showMatches(this.matches, place.match);
    this.showCount();
  }

  private showCount(): void {
    const { matches, place } = this;
    const number = place.match ? `${matches.indexOf(place.match) + 1} of ` : "";
    const count = matches.length > 0 ? `${number}${matches.length}` : "No matches";
    this.outputs.count.textContent = place.query.trim() ? count : "";
  }

  private save(): void {
    if (this.transcript.element.isConnected) {
      host.setState({ ...this.place, top: this.transcript.top });
    }
  }
}
