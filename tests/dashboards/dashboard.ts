// The shipped dashboards, typed as far as the checks read them.
import { readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";

export interface Target {
  refId: string;
  expr: string;
  datasource?: { uid?: string };
}

export interface Override {
  matcher: { id: string; options: string };
  properties: { id: string; value: unknown }[];
}

export interface Panel {
  id: number;
  type: string;
  title?: string;
  description?: string;
  gridPos: { x: number; y: number; w: number; h: number };
  datasource?: { uid?: string };
  targets?: Target[];
  panels?: Panel[]; // of a row that is folded
  transformations?: { id: string; options: { renameByName?: Record<string, string> } }[];
  fieldConfig?: { defaults: { unit?: string; noValue?: string }; overrides: Override[] };
  options?: { reduceOptions?: { calcs: string[] } };
}

export interface Variable {
  name: string;
  type: string;
  query: string;
  multi?: boolean;
  allValue?: string;
  refresh?: number;
}

export interface Dashboard {
  uid?: string;
  editable?: boolean;
  templating: { list: Variable[] };
  panels: Panel[];
}

export const allPanels = (dashboard: Dashboard): Panel[] =>
  dashboard.panels.flatMap((panel) => [panel, ...(panel.panels ?? [])]);

// The checks run in tests/dashboards.
export const sourcePath = (path: string): string => resolve("../..", path);
export const readSource = (path: string): string => readFileSync(sourcePath(path), "utf8");

export function listSources(folder: string, extension: string): string[] {
  return readdirSync(sourcePath(folder))
    .filter((name) => name.endsWith(extension))
    .map((name) => `${folder}/${name}`);
}

export function captures(text: string, pattern: RegExp): string[] {
  return [...text.matchAll(pattern)].map((match) => match[1] ?? match[0]);
}
