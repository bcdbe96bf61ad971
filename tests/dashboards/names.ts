// Checks that a text names only metrics that exist, and that each alert has its runbook.
import { captures, readSource } from "./dashboard";

export const RULES = readSource("alert-rules/throttlewatch.rules.yml");

function knownMetrics(): Set<string> {
  const names = new Set(captures(RULES, /- record: (\S+)/g));
  const rows = /"((?:throttlewatch|process)_\w+)",\s+k(Counter|Gauge|Histogram)\b/g;
  for (const [, name = "", type] of readSource("agent/metrics/catalogue.cc").matchAll(rows)) {
    const suffixes = type === "Histogram" ? ["", "_bucket", "_sum", "_count"] : [""];
    for (const suffix of suffixes) names.add(name + suffix);
  }
  return names;
}

const KNOWN = knownMetrics();

// The docs often leave the prefix out, so a counter's name in backquotes is looked up too.
export function unknownMetrics(text: string): string[] {
  const whole = captures(
    text,
    /(?<!--target )\b(?!throttlewatch_hook\b)(?:\w+:)?(?:throttlewatch|process)_\w+(?::\w+)?(?![\w.(/]\w)/g,
  );
  const short = captures(text, /`((?!throttlewatch_|process_)\w+_total)[`{]/g);
  return [...whole, ...short.map((name) => `throttlewatch_${name}`)].filter(
    (name) => !KNOWN.has(name),
  );
}

export function* alertProblems(rules: string, runbooks: string): Generator<string> {
  const alerts = rules.split("- alert: ").slice(1);
  for (const written of alerts) {
    const name = written.slice(0, written.indexOf("\n"));
    // A rule may take its annotations from another, by a YAML alias.
    const [anchor] = captures(written, /annotations: \*(\S+)/g);
    const rule = written + (anchor ? alerts.find((other) => other.includes(`&${anchor}`)) : "");
    for (const key of ["severity", "summary", "description"]) {
      if (!rule.includes(` ${key}: `)) yield `${name} has no ${key}`;
    }
    if (!rule.includes(`/runbooks.md#${name.toLowerCase()}\n`))
      yield `${name} does not link to its runbook`;
    if (!runbooks.includes(`\n## ${name}\n`)) yield `${name} has no runbook`;
  }
}
