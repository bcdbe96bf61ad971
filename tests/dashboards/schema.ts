// Checks a dashboard against Grafana's packages: its shape against the types of @grafana/schema,
// and the ids that those leave as strings against the registries of @grafana/data.
import { resolve } from "node:path";
import ts from "typescript";

import { allPanels, type Dashboard } from "./dashboard";

// @grafana/data expects a browser, and its index does not load on Node 18. These parts of it do.
Object.defineProperty(globalThis, "navigator", { value: { languages: ["en"] } });
const grafana: typeof import("@grafana/data") = Object.assign(
  {},
  ...[
    "transformations/fieldReducer",
    "transformations/matchers/ids",
    "transformations/transformers/ids",
    "types/fieldOverrides",
    "valueFormats/valueFormats",
  ].map((part) => require(resolve(`node_modules/@grafana/data/dist/cjs/${part}.cjs`))),
);

const panelModule = (folder: string, name: string): string =>
  `"@grafana/schema/dist/esm/raw/composable/${folder}/panelcfg/x/${name}PanelCfg_types.gen"`;

// JSON has strings where the schema has enums. Grafana fills in a panel's missing options, so
// those are all optional here. The panel types below are the only ones allowed.
const PRELUDE = `
import type * as schema from "@grafana/schema";
import type * as stat from ${panelModule("stat", "Stat")};
import type * as table from ${panelModule("table", "Table")};
import type * as series from ${panelModule("timeseries", "TimeSeries")};
type Json<T> = T extends string ? \`\${T}\` : T extends object ? { [K in keyof T]: Json<T[K]> } : T;
type Of<Type, Options, Custom> = Json<Omit<schema.Panel, "type" | "options" | "fieldConfig">> & {
  type: Type;
  options: Json<Partial<Options>>;
  fieldConfig: {
    defaults: Json<Omit<schema.FieldConfig, "custom">> & { custom?: Json<Partial<Custom>> };
    overrides: schema.FieldConfigSource["overrides"];
  };
};
type Row = Json<Omit<schema.RowPanel, "panels">> & { panels: Panel[] };
type Panel = Row | Of<"stat", stat.Options, never>
  | Of<"table", table.Options, table.FieldConfig>
  | Of<"timeseries", series.Options, series.FieldConfig>;
// The schema leaves an annotation's query to its data source. These are Prometheus's keys.
type Annotation = Json<Omit<schema.AnnotationQuery, "target">> & {
  target: { refId: string; expr: string };
  step: string; titleFormat: string; textFormat: string; useValueForTime?: boolean;
};
type Dashboard = Json<Omit<schema.Dashboard, "panels" | "annotations">> & {
  panels: Panel[];
  annotations: { list: Annotation[] };
};
export const dashboard: Dashboard = `;

const OPTIONS: ts.CompilerOptions = {
  strict: true,
  skipLibCheck: true,
  types: [],
  lib: ["lib.es2022.d.ts"],
  module: ts.ModuleKind.Node16,
};

// Shared by all calls, so that the packages' types are parsed once.
const parsed = new Map<string, ts.SourceFile | undefined>();

function typeProblems(text: string): string[] {
  const path = resolve("literal.ts");
  const literal = ts.createSourceFile(path, PRELUDE + text, ts.ScriptTarget.ES2022);
  const host = ts.createCompilerHost(OPTIONS);
  const parse = host.getSourceFile;
  host.getSourceFile = (name, version) => {
    if (!parsed.has(name)) parsed.set(name, parse(name, version));
    return name === path ? literal : parsed.get(name);
  };
  const program = ts.createProgram([path], OPTIONS, host);
  return program.getSemanticDiagnostics(literal).map((problem) => {
    const line = (PRELUDE + text).slice(PRELUDE.length, problem.start).split("\n").length;
    return `line ${line}: ${ts.flattenDiagnosticMessageText(problem.messageText, "\n")}`;
  });
}

function idProblems(dashboard: Dashboard): string[] {
  const problems: string[] = [];
  const check = (kind: string, id: unknown, known: unknown[]): void => {
    if (id !== undefined && !known.includes(id)) problems.push(`unknown ${kind} ${String(id)}`);
  };
  const units = Object.keys(grafana.getValueFormatterIndex());
  for (const panel of allPanels(dashboard)) {
    check("unit", panel.fieldConfig?.defaults.unit, units);
    for (const { matcher, properties } of panel.fieldConfig?.overrides ?? []) {
      check("matcher", matcher.id, Object.values(grafana.FieldMatcherID));
      for (const { id, value } of properties) {
        check(
          "property",
          id.split(".")[0],
          Object.values(grafana.FieldConfigProperty).map(String).concat("custom"),
        );
        if (id === "unit") check("unit", value, units);
      }
    }
    for (const id of panel.options?.reduceOptions?.calcs ?? []) {
      check("reducer", id, Object.values(grafana.ReducerID));
    }
    for (const { id } of panel.transformations ?? []) {
      check("transformation", id, Object.values(grafana.DataTransformerID));
    }
  }
  return problems;
}

export function schemaProblems(text: string): string[] {
  return [...typeProblems(text), ...idProblems(JSON.parse(text))];
}
