// The data that html.rs embeds in a report.

type ByK<T> = Record<string, T>;

interface Scores {
  pass_at_k: ByK<number>;
  pass_at_k_range?: ByK<[number, number]>;
  pass_at_k_interval: ByK<[number, number]>;
  pass_at_k_upper_bound?: ByK<number>;
  base_pass_at_k?: ByK<number>;
  base_pass_at_k_range?: ByK<[number, number]>;
}

interface Summary extends Scores {
  samples: number;
  tasks: number;
  verdicts: Record<string, number>;
  by_difficulty?: Record<string, Scores & { tasks: number }>;
  common_errors: { verdict: string; message: string; count: number }[];
  compare: string;
  engine: string | null;
}

interface TaskCounts {
  samples: number;
  passed: number;
}

interface TaskChange extends TaskCounts {
  task_id: string;
  baseline: TaskCounts;
}

interface RunComparison {
  baseline: string;
  tasks: number;
  pass_at_k: ByK<{
    score: number;
    baseline: number;
    difference: number;
    interval: [number, number];
    p_value: number;
    significant: boolean;
  }>;
  gained: TaskChange[];
  lost: TaskChange[];
  notes: string[];
}

interface Head {
  summary: Summary;
  notes: string[];
  comparison: RunComparison | null;
  curve: Scores;
  difficulties: string[];
  verdicts: string[];
  samples_per_chunk: number;
  tasks: [id: string, difficulty: string | null][];
  messages: string[];
  causes: string[];
}

/** Task, verdict, message and cause are indices into the lists of `Head`. */
type PackedRow = [
  task: number,
  sample: number,
  verdict: number,
  passed: 0 | 1,
  message: number,
  cause: number,
  time: number | null,
  memory: number | null,
];

interface Row {
  /** The index among the rows, which also locates the details. */
  index: number;
  task: number;
  sample: number;
  verdict: string;
  /** With partial points, a sample can be `accepted` and not have passed. */
  passed: 0 | 1;
  message: number;
  cause: number;
  /** Fractions of the limits. */
  time: number | null;
  memory: number | null;
}

interface DiffLocation {
  line: number;
  before: string;
  token: string;
  after: string;
}

interface Failure {
  index: number;
  name: string | null;
  error_line: number | null;
  input?: string;
  expected?: string;
  actual?: string;
  difference?: { expected: DiffLocation; actual: DiffLocation };
  stderr?: string;
  trace?: string;
}

interface Details {
  source: string | null;
  limits: [time: number, memory: number] | null;
  tests: [verdict: number, time: number, memory: number][];
  test_count: number;
  base_passed: boolean | null;
  message: string | null;
  failure: Failure | null;
  /** For a Kattis package: the submission's name and its points. */
  title: string | null;
  groups: { name: string; verdict: string; points?: number; max_points?: number }[];
}
