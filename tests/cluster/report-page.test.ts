import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { htmlOf } from "../../harness/reports/html.ts";
import { junitOf } from "../../harness/reports/junit.ts";
import { attempt, failed, HOSTILE, longNight, night, sweep, verdict } from "../reports/night.ts";
import { describeWith, pathOf } from "../support/services.ts";

const QUIET = ["gpu", "quic", "background-networking", "component-update", "sync"].map((name) => `--disable-${name}`);
const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true };
const TOO_LOOSE = { limitSeconds: 14_400, suggestedSeconds: 1800, longestSeconds: 1200, runs: 5 };
const eventually = (read) => expect.poll(read, { timeout: 60_000 });

describeWith(["chromium"], "report.html in Chromium", () => {
  let [browser, folder, long] = [];
  const faults = [];

  beforeAll(async () => {
    const { chromium } = await import("playwright-core");
    browser = await chromium.launch({ executablePath: pathOf("chromium"), args: [...QUIET, "--no-first-run"] });
    folder = mkdtempSync(join(tmpdir(), "disagg-page-"));
    long = stored("long", longNight());
  });
  afterEach(async () => {
    await Promise.all(browser.contexts().map((context) => context.close()));
    expect(faults.splice(0)).toEqual([]);
  });
  afterAll(async () => {
    await browser?.close();
    rmSync(folder, { recursive: true });
  });

  function stored(name, results) {
    writeFileSync(join(folder, `${name}.html`), [...htmlOf(results)].join(""));
    return pathToFileURL(join(folder, `${name}.html`)).href;
  }

  /** Any request, script error or breach of the page's policy fails the test. */
  async function open(url, options = {}) {
    const page = await (await browser.newContext({ offline: true, ...options })).newPage();
    page.setDefaultTimeout(90_000);
    page.on("request", (request) => request.isNavigationRequest() || faults.push(request.url()));
    page.on("pageerror", (error) => faults.push(error));
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    await page.goto(url);
    return page;
  }

  const names = (page) => page.locator(".name b").allTextContents();

  /** How many pixels of a chart have one of the theme's colours. */
  const pixels = (chart, colour) =>
    chart.evaluate((canvas, name) => {
      const hex = getComputedStyle(canvas).getPropertyValue(`--${name}`).trim();
      const [red, green, blue] = hex.match(/\w\w/g).map((pair) => Number.parseInt(pair, 16));
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height * 0.8);
      const isNear = (at) => [red, green, blue].every((value, part) => Math.abs(data[at + part] - value) < 4);
      return data.filter((_, at) => at % 4 === 0 && data[at + 3] > 128 && isNear(at)).length;
    }, colour);

  test("500 tests come worst first, and can be filtered, searched and linked to", async () => {
    const page = await open(long);
    expect(await page.textContent("h1")).toBe("2 of 500 tests regressed, 1 failed, 1 hit a cluster fault");
    expect((await names(page)).slice(0, 5).join(" ")).toBe(
      "gb200/dsr1 gb200/kvbench gb200/oom gb200/lost gb200/waived",
    );
    expect(await page.locator("summary").first().textContent()).toMatch(/3 runs in a row.*fabric.*gb200\/kvbench/);
    expect(await page.locator("summary:has(.tag:text('simulated')) b").allTextContents()).toEqual(["gb200/mock"]);
    expect(await page.textContent("#run")).toMatch(/GPU-hours2994.*bug 123.*node07 3 faults/);
    for (const stage of ["queue", "startup", "benchmark"]) {
      await eventually(() => pixels(page.locator("#run canvas"), stage)).toBeGreaterThan(100);
    }

    await page.click("text=Show all 500");
    await eventually(async () => (await names(page)).length).toBe(500);
    expect(await page.locator("canvas").count()).toBe(1);
    await page.click(".toolbar button.regressed");
    await eventually(() => names(page)).toEqual(["gb200/dsr1", "gb200/kvbench"]);
    await page.fill("input", "cuda MEMORY");
    await page.waitForSelector("text=No test matches");
    await page.click(".toolbar button:has-text('All')");
    await eventually(() => names(page)).toEqual(["gb200/oom"]);

    await page.goto(`${long}#test=gb200%2Fmodel-99`);
    await eventually(() => page.locator("[open] .name b").allTextContents()).toEqual(["gb200/model-99"]);
  });

  test("a regression shows its charts in both themes, what changed, and a command to copy", async () => {
    const url = stored("one", night([verdict("fine", { timeLimit: TOO_LOOSE }), sweep("slow", 6)]));
    const page = await open(url, { colorScheme: "dark", permissions: ["clipboard-read", "clipboard-write"] });
    expect(await page.textContent("#run")).toContain("Suggested time limitsfine00:30:00 in place of 4h");
    const chart = (label) => page.locator(`canvas[aria-label^="${label}"]`);
    const drawn = { Trend: ["red", "amber", "baseline"], Throughput: ["current", "baseline"], Latency: ["current"] };
    for (const background of ["rgb(14, 17, 22)", "rgb(245, 246, 248)"]) {
      await eventually(() => page.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe(background);
      for (const [label, colours] of Object.entries(drawn)) {
        for (const colour of colours) await eventually(() => pixels(chart(label), colour)).toBeGreaterThan(3);
      }
      await page.click("nav button");
    }
    await page.selectOption("select[aria-label=Trend]", "ttft_ms.p50 at concurrency=8");
    await eventually(() => pixels(chart("Trend ttft"), "red")).toBe(0);

    expect(await page.locator(".checks .missed").count()).toBe(4);
    expect(await page.locator(".changes td").allTextContents()).toEqual(["image.name", "engine:42", "engine:45"]);
    await page.locator("text=Copy").first().click();
    await page.waitForSelector("text=Copied");
    const command = "npx disagg rerun slow --run 20270115-020000-aaaaaa";
    expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(command);
    expect(await page.locator(".command code").first().textContent()).toBe(command);
  });

  test("text from logs and configs stays text, and fits a phone", async () => {
    const text = `${HOSTILE} ${"w".repeat(300)}`;
    const broken = failed(text, text, { notes: [text], aiAnalysis: { model: text, text } });
    broken.attempts.unshift(attempt({ logsUrl: "javascript:window.broken=1", nodes: [text] }));
    broken.attempts[1].logsUrl = "https://logs.example.test/a";
    const results = night([broken, sweep("slow", 1)], { labels: { [text]: text }, flakyNodes: { [text]: 2 } });
    const url = stored("hostile", results);
    const page = await open(url, PHONE);
    for (const summary of await page.locator("summary").all()) await summary.tap();
    await page.waitForSelector(".checks");
    expect(await page.textContent(".log .marked")).toContain(HOSTILE.slice(0, -2));
    expect(await page.locator("h3").allTextContents()).toContain("Analysis written by a model");
    const found = await page.evaluate(() => ({
      broken: window.broken,
      elements: document.querySelectorAll("img, script").length,
      links: [...document.querySelectorAll("a:not([href^='#'])")].map((link) => link.href),
      width: document.documentElement.scrollWidth,
      clipped: [...document.querySelectorAll(".card")].some((card) => card.scrollWidth > card.clientWidth),
    }));
    expect(found).toEqual({ elements: 2, links: ["https://logs.example.test/a"], width: 360, clipped: false });

    const junit = await page.evaluate(
      (xml) => {
        const root = new DOMParser().parseFromString(xml, "application/xml");
        const figure = root.querySelector("property[name='tpot_ms.p50 at concurrency=8']")?.getAttribute("value");
        return [root.querySelector("parsererror")?.textContent, root.querySelector("failure")?.textContent, figure];
      },
      [...junitOf(results)].join(""),
    );
    expect(junit).toEqual([
      undefined,
      expect.stringContaining(HOSTILE.slice(0, -4)),
      expect.stringMatching(/^10\.\d+$/),
    ]);

    const plain = await open(url, { javaScriptEnabled: false });
    expect(await plain.locator("td:first-child").allTextContents()).toEqual(["regressed", "failed"]);
    expect(await plain.locator("img").count()).toBe(0);
  });
});
