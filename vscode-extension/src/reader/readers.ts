import { Disposable, EventEmitter, type Uri, ViewColumn, type WebviewPanel, window } from "vscode";
import { stopsOf } from "../page/occurrences";
import type { Server } from "../server/server";
import { idOf, keyOf, type Session, type SessionKey } from "../sessions";
import type { Place } from "./messages";
import { Reader } from "./reader";

const VIEW_TYPE = "titleLsp.reader";

interface Options {
  /** The reader opens at this search's best match. */
  query?: string;
  /** The list keeps the focus. */
  isFromRow?: boolean;
  isBeside?: boolean;
}

/** The open readers. Going through the list reuses one, as a preview tab would be. */
export class Readers {
  private readonly focused = new EventEmitter<{ session: SessionKey; isFromRow: boolean }>();
  readonly onDidFocus = this.focused.event;
  /** The one used last comes first. */
  private readers: Reader[] = [];
  private readonly subscriptions: Disposable;

  constructor(
    private readonly server: Server,
    private readonly extension: Uri,
  ) {
    const refresh = () => Promise.all(this.readers.map((reader) => reader.refresh()));
    this.subscriptions = Disposable.from(
      server.onDidChangeList(refresh),
      server.onDidChangeTitle(refresh),
      server.onDidChangeStatus(refresh),
      window.registerWebviewPanelSerializer(VIEW_TYPE, {
        deserializeWebviewPanel: async (panel, place: Place | undefined) =>
          void (place ? this.adopt(panel, place) : panel.dispose()),
      }),
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  /** The session in the active editor tab. */
  get active(): SessionKey | undefined {
    return this.readers.find(({ panel }) => panel.active && panel.visible)?.session;
  }

  get visible(): SessionKey[] {
    return this.readers.filter(({ panel }) => panel.visible).map(({ session }) => session);
  }

  open(session: Session, { query = "", isFromRow = false, isBeside }: Options = {}): void {
    const [stop] = stopsOf(session.matches ?? []);
    const place = { session: keyOf(session), query, stop };
    const showing = this.readers.find((reader) => idOf(reader.session) === idOf(session));
    let reader = isBeside ? undefined : (showing ?? this.readers[0]);
    if (!reader) {
      const viewColumn = isBeside ? ViewColumn.Beside : ViewColumn.Active;
      const options = { retainContextWhenHidden: true };
      const panel = window.createWebviewPanel(
        VIEW_TYPE,
        "",
        { viewColumn, preserveFocus: isFromRow },
        options,
      );
      reader = this.adopt(panel, place);
    } else {
      if (reader !== showing || query) {
        reader.open(place);
      }
      reader.panel.reveal(undefined, isFromRow);
    }
    reader.showHeader(session);
    this.focus(reader, isFromRow);
  }

  private adopt(panel: WebviewPanel, place: Place): Reader {
    const reader: Reader = new Reader(this.server, this.extension, panel, place, () =>
      this.focus(reader),
    );
    this.readers.push(reader);
    panel.onDidDispose(() => {
      this.readers = this.readers.filter((other) => other !== reader);
    });
    return reader;
  }

  private focus(reader: Reader, isFromRow = false): void {
    this.readers = [reader, ...this.readers.filter((other) => other !== reader)];
    this.focused.fire({ session: reader.session, isFromRow });
  }
}
