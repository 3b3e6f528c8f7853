// The daemon's replies, as docs/protocol.md gives them.

type Task = "regress" | "classify";
type Label = string | number | boolean;
type Options = { task: Task; rule: string; coverage?: number; [option: string]: unknown };
type Score = { rmse?: number | null; error_rate?: number | null };

interface Standing {
  time: number;
  seen: number;
  drifts: number;
  recent: number | null;
  baseline: number | null;
}

type Summary = { name: string; damaged: true } | (Standing & { name: string; task: Task });

interface Bout {
  samples: number;
  model: number | null;
  challenger: number | null;
}

interface Status {
  seen: number;
  options: Options;
  recent: Score;
  recent_baselines: { mean?: Score; majority?: Score; last_value: Score };
  drift: { count: number; events: { seen: number; error_before: number; error_after: number }[] };
  challenger?: { options: Options; recent: Bout; verdict: "open" | "better" | "worse" };
  pending: { waiting: number };
  overflow: number;
  paused: boolean;
  alarm?: { since: number | null; shift: number | null };
  start_from?: string;
}

interface Stretch {
  seen: number;
  time: number;
  samples: number;
  model: number;
  usual: number;
  last_value: number;
}

type NumberOutcome = { seen: number; y: number; label: number; interval: [number, number] };
type ClassOutcome = { seen: number; y: Label | null; label: Label };
type Feature = { name: string; mean?: number; categories?: string[]; date?: true };

interface Trace {
  seen: number;
  start: number;
  errors: Stretch[];
  earlier: Standing[];
  predictions: NumberOutcome[] | ClassOutcome[];
  features: Feature[];
  more_features: boolean;
}

interface Prediction {
  y: Label | null;
  interval?: [number, number];
  probabilities?: Record<string, number>;
  novelty: number;
}

interface Replies {
  list: { models: Summary[]; more: boolean; total: number };
  status: Status;
  trace: Trace;
  explain: { importance: Record<string, number> };
  predict: Prediction;
}

// What the page is made of.

type Content = Node | string | false | undefined;
type Verdict = { tone: "good" | "fair" | "bad" | "none"; word: string; detail: string };

interface View {
  title: string;
  element: HTMLElement;
  focus?: HTMLElement;
  refresh?(): Promise<void>;
  /** Takes a new address without being made again. */
  move?(address: URLSearchParams): void;
  close?(): void;
}

/** Debian's Chart.js comes without types. */
declare const Chart: any;
