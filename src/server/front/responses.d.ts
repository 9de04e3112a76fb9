// The fields of the server's responses that the page reads.

type Json = null | boolean | number | string | Json[] | { [name: string]: Json };

interface Schema {
  type?: string | string[];
  enum?: Json[];
  default?: Json;
  description?: string;
  items?: Schema;
  required?: string[];
  properties?: Record<string, Schema>;
}

interface Scenario {
  name: string;
  description: string;
  difficulties: string[];
  action_schema: Schema;
  observation_schema: Schema;
}

interface Progress {
  round_number: number;
  step_count: number;
  total_reward: number;
  done: boolean;
}

interface Session extends Progress {
  session_id: string;
  name: string;
  scenario: string | null;
  episode_id: string | null;
  update_time: number;
  create_time: number;
}

interface Step {
  action: Record<string, Json>;
  observation: Json;
  reward: number;
  done: boolean;
  info: Record<string, Json>;
}

interface Replay extends Progress {
  episode_id: string;
  seed: number | string;
  scenario: string;
  difficulty: string | null;
  task_id: string | null;
  observation: Json;
  steps: Step[];
}
