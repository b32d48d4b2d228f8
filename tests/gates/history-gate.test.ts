import { describe, expect, test } from "vitest";
import { baselineOf } from "../../harness/gates/baseline.ts";
import { HISTORY_RUNS, MAX_RERUNS } from "../../harness/gates/history.ts";
import { judgeHistory } from "../../harness/gates/history-gate.ts";

/** Values with about 0.7% of noise. */
const around = (level, count) => Array.from({ length: count }, (_, at) => level * (1 + 0.01 * Math.sin(at * 2.1)));
const runsOf = (values) => values.map((value, at) => ({ run: `r${at}`, samples: [value] }));

/** A metric that is judged and recorded night by night. A night's last sample repeats for further reruns. */
function nightly(values, { confirm = true, ...options } = {}) {
  const history = runsOf(values);
  const night = (...measured) => {
    const samples = [];
    for (;;) {
      samples.push(measured[samples.length] ?? measured.at(-1));
      const rerunsLeft = confirm ? MAX_RERUNS + 1 - samples.length : 0;
      const { rerun, judgements } = judgeHistory([{ better: "higher", ...options, history, samples }], { rerunsLeft });
      if (rerun) continue;
      history.push({ run: `r${history.length}`, samples, regressed: judgements[0].status === "regressed" });
      return { ...judgements[0], reruns: samples.length - 1 };
    }
  };
  return { history, night };
}

describe("a step", () => {
  test("is not judged before ten runs, of which red ones are none", () => {
    const { night, history } = nightly(around(100, 10));
    history[3].regressed = true;
    expect(night(100)).toEqual({ status: "no-baseline", count: 9, reruns: 0 });
    expect(night(50)).toMatchObject({ status: "regressed", kind: "step", baseline: { count: 10 } });
  });

  test("is confirmed by a rerun, and judged against the latest 30 runs", () => {
    const { status, reruns, baseline, limit } = nightly(around(100, 40)).night(90);
    expect([status, reruns]).toEqual(["regressed", 1]);
    expect(baseline.runs).toEqual(Array.from({ length: 30 }, (_, at) => `r${at + 10}`));
    expect(baseline.spread).toBeCloseTo(0.71, 1);
    expect(limit).toBeCloseTo(0.95 * baseline.level);
  });

  test.each([
    ["higher", 100, 110, "improved"],
    ["lower", 100, 110, "regressed"],
    ["lower", 100, 90, "improved"],
    ["higher", -100, -110, "regressed"],
    ["higher", 1e-9, 0.9e-9, "regressed"],
    ["higher", 100, 96.5, "ok"],
  ])("where %s is better, from %d to %d is %s", (better, level, value, status) => {
    expect(nightly(around(level, 20), { better }).night(value).status).toBe(status);
  });

  test("within the noise is not red, however large", () => {
    expect(nightly(around(100, 30).map((value) => 100 + 15 * (value - 100))).night(88).status).toBe("ok");
  });

  test("one spoilt job does not decide, whichever it is", () => {
    expect(nightly(around(100, 20)).night(40, 100).status).toBe("ok");
    expect(nightly(around(100, 20)).night(90, 140, 90).status).toBe("regressed");
  });

  test("outliers in the history neither hide it nor enter the baseline", () => {
    const { status, baseline } = nightly(around(100, 20).with(0, 0).with(9, 300).with(19, 55)).night(92);
    expect(status).toBe("regressed");
    expect(baseline.count).toBe(17);
  });

  test("without reruns, the next night bears out a doubtful one", () => {
    const { night } = nightly(
      around(100, 30).map((value) => 100 + 3 * (value - 100)),
      { confirm: false },
    );
    expect([night(92).status, night(92).status]).toEqual(["ok", "regressed"]);
  });

  test("must be larger in a test of many metrics", () => {
    const history = runsOf(around(100, 30).map((value) => 100 + 4 * (value - 100)));
    const limitAmong = (count) =>
      judgeHistory(Array(count).fill({ better: "higher", history, samples: [100] }), { rerunsLeft: 3 }).judgements[0]
        .limit;
    expect(limitAmong(20)).toBeLessThan(limitAmong(1));
  });
});

describe("a regression", () => {
  test("stays red without reruns for longer than the history is read, and ends with its fix", () => {
    const { night } = nightly(around(100, 20));
    night(90);
    for (const value of around(90, HISTORY_RUNS + 10)) {
      expect(night(value)).toMatchObject({ status: "regressed", kind: "step", since: "r20", reruns: 0 });
    }
    expect(night(100).status).toBe("ok");
  });

  test("stays red when it is only partly fixed", () => {
    const { night } = nightly(around(100, 20));
    expect([50, 92, 99].map((value) => night(value).status)).toEqual(["regressed", "regressed", "ok"]);
  });

  test("is accepted, and the new level is gated at once with the old relative spread", () => {
    const { night, history } = nightly(around(100, 20));
    night(50);
    history.at(-1).accepted = true;
    const baseline = baselineOf(history, "higher");
    expect(baseline).toMatchObject({ level: 50, origin: "accepted", runs: ["r20"] });
    expect(baseline.spread).toBeCloseTo(0.35, 1);
    expect([45, 50].map((value) => night(value).status)).toEqual(["regressed", "ok"]);
  });

  test("does not spare another metric's alarm its rerun", () => {
    const history = runsOf(around(100, 20));
    const known = {
      better: "higher",
      history: [...history, { run: "red", samples: [80], regressed: true }],
      samples: [80],
    };
    expect(judgeHistory([known, { better: "higher", history, samples: [80] }], { rerunsLeft: 3 }).rerun).toBe(true);
  });
});

describe("a drift", () => {
  test.each([0.005, 0.001])("of %d a night is red soon after 5 percent, and stays red until its fix", (rate) => {
    const { night } = nightly(around(100, 30));
    const nights = around(100, 0.1 / rate).map((value, at) => night(value * (1 - rate * (at + 1))));
    const first = nights.findIndex(({ status }) => status === "regressed");
    expect(first * rate).toBeGreaterThan(0.04);
    expect(first * rate).toBeLessThan(0.07);
    for (const judged of nights.slice(first)) expect(judged).toMatchObject({ status: "regressed", kind: "drift" });
    expect(nights[first].baseline.level).toBeCloseTo(100, 0);
    for (const value of around(100, 10)) expect(night(value).status).not.toBe("regressed");
  });

  test("can be accepted", () => {
    const { night, history } = nightly(around(100, 30));
    for (let at = 0; at < 20; at++) night(100 - at / 2);
    history.at(-1).accepted = true;
    for (const value of around(90.5, 20)) expect(night(value).status).toBe("ok");
  });
});

describe("an improvement", () => {
  test.each([
    [1, "ok"],
    [2, "ok"],
    [3, "regressed"],
    [25, "regressed"],
  ])("of %d nights leaves a fall back %s", (nights, status) => {
    const { night } = nightly(around(100, 30));
    expect(around(112, nights).map((value) => night(value).status)[0]).toBe("improved");
    expect(night(100).status).toBe(status);
  });
});

describe("a metric that never varies", () => {
  test("needs only the size", () => {
    expect([96, 94].map((value) => nightly(Array(12).fill(100)).night(value).status)).toEqual(["ok", "regressed"]);
  });

  test.each([
    [0.95, 1319, 0.94, "ok"],
    [0.95, 1319, 0.92, "regressed"],
    [0.95, 64, 0.89, "ok"],
    [1, 64, 63 / 64, "ok"],
    [1, 64, 0.85, "regressed"],
  ])("a score of %d on %d questions that falls to %d is %s", (level, questions, value, status) => {
    expect(nightly(Array(12).fill(level), { questions }).night(value).status).toBe(status);
  });

  test("may be 0", () => {
    const { night } = nightly(Array(12).fill(0), { better: "lower" });
    expect([0, 0.02, 0.02, 0].map((value) => night(value).status)).toEqual(["ok", "regressed", "regressed", "ok"]);
  });
});

test("runs beyond the bound change nothing", () => {
  const history = runsOf([...around(200, 50), ...around(100, HISTORY_RUNS)]);
  const judge = (runs) => judgeHistory([{ better: "higher", history: runs, samples: [97] }], { rerunsLeft: 3 });
  expect(judge(history)).toEqual(judge(history.slice(-HISTORY_RUNS)));
});
