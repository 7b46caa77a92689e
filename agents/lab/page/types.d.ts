// What the server sends. views.py and model/frames.py say what each field means.
// Arrays run row by row, and those by action have four numbers to a cell.

export type Place = [row: number, column: number];

export interface World {
  rows: number;
  columns: number;
  cells: Float64Array;
  right_walls: Float64Array;
  lower_walls: Float64Array;
  wind: number[];
  rewards: [Place, number][];
  leaps: { kind: "jump" | "launch"; source: Place; target: Place | "start" }[];
  rules: Field[];
}

export interface Values {
  learned: Float64Array;
  exact: Float64Array;
  difference: Float64Array;
  visits: Float64Array;
  learned_q: Float64Array | null;
  exact_q: Float64Array;
  visits_by_action: Float64Array;
  policy: Float64Array;
  greedy: Float64Array;
  optimal: Float64Array;
  label: string;
  scale: [low: number, high: number];
  regret: number;
}

export interface Move {
  origin: Place;
  action: number;
  reward: number;
  target: Place;
  ending: "goal" | "trap" | "time-out" | null;
}

export interface Equation {
  title: string;
  symbols: string;
  numbers: string;
  result: number;
  terms: { symbol: string; value: number; meaning: string }[];
  cell: Place | null;
  action: number | null;
}

export interface Change {
  name: string;
  cell: Place | null;
  action: number | null;
  before: number;
  after: number;
}

export interface Report {
  move: Move | null;
  equations: Equation[];
  changes: Change[];
  changed: number;
  note: string;
}

export interface Progress {
  unit: "step" | "sweep";
  position: number;
  earliest: number;
  latest: number;
  episode: number;
  episodes: number;
  finished: boolean;
}

export interface Curve {
  x: Float64Array;
  y: Float64Array;
}

/** One agent's run, as it stands. */
export interface Side {
  problem: string;
  notice: string;
  progress: Progress;
  walker: Place | null;
  trail: Place[];
  values: Values | null;
  report: Report | null;
  curves: { regret: Curve; length: Curve; marks: { x: number; label: string }[] };
}

export interface Frame {
  progress: Progress;
  sides: Side[];
}

export interface Field {
  name: string;
  label: string;
  help: string;
  choices: string[];
  text: string;
  given: boolean;
}

export interface Form {
  agent: string;
  title: string;
  fields: Field[];
}

/** What changes only when the user changes it. */
export interface Setup {
  link: string;
  agents: { name: string; title: string; family: string }[];
  forms: Form[];
  world: World;
  worlds: string[];
  world_name: string;
  generators: string[];
  can_undo: boolean;
  max_file_bytes: number;
}

/** Something for the user to copy or to download. */
export interface Handout {
  note: string;
  text: string;
  file_name: string;
  file_text: string;
}

export interface Reply {
  tab?: string;
  frame?: Frame;
  setup?: Setup;
  handouts?: Handout[] | null;
  error?: string;
}

export type Request = { do: string } & Record<string, unknown>;

/** Sends a request, and shows the reply. With `quietly`, an error is the caller's to show. */
export type Ask = (request: Request, quietly?: boolean) => Promise<Reply>;

export type Layer = "learned" | "exact" | "difference" | "visits";

/** How the user has chosen to see the values. */
export interface Look {
  layer: Layer;
  arrows: string;
  /** A value with as many decimals as suit the scale. */
  text(value: number, digits: number): string;
  /** The colour of a value, and one for writing on it. */
  shade(value: number): { fill: string; ink: string };
}
