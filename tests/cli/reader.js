// Uses the page as a reader does, with real keys, clicks and taps: `node reader.js VISIT FILE...`.
// page.rs writes the pages, and has a test for each visit.

const assert = require("node:assert/strict");
const { pathToFileURL } = require("node:url");
const puppeteer = require("puppeteer-core");

const DESKTOP = { width: 1280, height: 800 };
const PHONE = { width: 390, height: 844, isMobile: true, hasTouch: true };
const HOSTILE = "</noscript></script><img src=x onerror=alert(1)>|`x`";

/** The text of each element that a reader can see. */
const seen = (page, selector) =>
  page.$$eval(selector, (all) => all.filter((one) => one.checkVisibility()).map((one) => one.textContent.trim()));
const frame = async (page) => (await seen(page, ".frame h3")).map((heading) => heading.split(" ")[0]).join();
const focused = (page) => page.evaluate(() => document.activeElement.getAttribute("href"));
const box = async (page, selector) => (await page.$(selector)).boundingBox();
const column = (name) => `.scenario.shown .column[href$=":${name}"]`;

async function press(page, key, times = 1) {
  for (let count = 0; count < times; count++) await page.keyboard.press(key);
}

/** The lowest contrast of any text that shows, as WCAG works it out. It runs in the page. */
function lowestContrast() {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d");
  const luminance = (colours) => {
    for (const colour of colours) {
      canvas.fillStyle = colour;
      canvas.fillRect(0, 0, 1, 1);
    }
    const [red, green, blue] = [...canvas.getImageData(0, 0, 1, 1).data]
      .map((byte) => byte / 255)
      .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  const backgrounds = (one) => (one ? [...backgrounds(one.parentElement), getComputedStyle(one).backgroundColor] : []);
  const hasText = (one) => [...one.childNodes].some((node) => node instanceof Text && node.data.trim());
  const texts = [...document.querySelectorAll("body *")].filter((one) => one.checkVisibility() && hasText(one));
  const ratios = texts.map((one) => luminance([getComputedStyle(one).color]) / luminance(backgrounds(one)));
  return Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)));
}

const visits = {
  async frames(page, url) {
    await page.goto(url);
    assert.equal(await frame(page), "initial");
    await press(page, "ArrowRight", 3);
    assert.equal(await frame(page), "step-2");
    assert.deepEqual(await seen(page, ".share"), ["30%"]);
    assert.deepEqual(await seen(page, "pre del"), ['nginx.ingress.kubernetes.io/canary-weight: "10"']);
    assert.deepEqual(await seen(page, "pre ins"), ['nginx.ingress.kubernetes.io/canary-weight: "30"']);
    assert.ok(await (await page.$(".frame.shown pre ins")).isIntersectingViewport({ threshold: 1 }));
    assert.deepEqual(await seen(page, ".chart .gate"), ["10m", "error-rate", "a person"]);

    await page.click('.tabs a[href$="abort@5"]');
    assert.equal(await frame(page), "abort-0");
    const isCut = (gates) => gates.some((gate) => gate.scrollWidth > gate.clientWidth);
    assert.equal(await page.$$eval(".chart .gate", isCut), false);
    assert.deepEqual(await seen(page, ".flag"), ["abort ▸"]);
    assert.deepEqual((await seen(page, ".frames tbody th")).slice(0, 3), ["step-5", "abort-0", "abort-1"]);
    await press(page, "ArrowRight", 9);
    assert.equal(await frame(page), "abort-6");
  },

  async focus(page, url) {
    await page.goto(url);
    await page.click(column("step-1"));
    await press(page, "ArrowRight");
    assert.equal(await focused(page), "#shop/storefront:promote:step-2");
    assert.deepEqual(await seen(page, ".column[aria-current] .name"), ["step-2"]);

    await page.focus('.scenario.shown [aria-label="Next frame"]');
    await press(page, "Enter", 3);
    assert.equal(await frame(page), "step-5");
    await press(page, "Enter", 5);
    assert.equal(await frame(page), "promoted");
    assert.equal(await page.evaluate(() => document.activeElement.ariaLabel), "Next frame");
  },

  async history(page, url, rebuilt) {
    await page.goto(url);
    await page.click('.rollouts a[href="#shop/storefront"]');
    await page.click(column("step-1"));
    await press(page, "ArrowRight", 3);
    const { hash } = new URL(await page.evaluate(() => location.href));
    await page.goBack();
    assert.equal(await frame(page), "step-1");
    await page.goBack();
    await page.goBack();
    assert.deepEqual(await seen(page, "h1"), ["2 Rollouts"]);
    assert.equal(await focused(page), "#shop/storefront");

    await page.keyboard.down("Control");
    await page.click('.rollouts a[href="#shop/storefront"]');
    await page.keyboard.up("Control");
    await page.browser().waitForTarget((tab) => tab.url().endsWith("#shop/storefront"));
    assert.deepEqual(await seen(page, "h1"), ["2 Rollouts"]);

    await page.goto(rebuilt + hash);
    assert.deepEqual(await seen(page, "h1"), ["storefront"]);
    assert.equal(await frame(page), "step-4");
    assert.deepEqual(await seen(page, ".lost"), []);
    await page.goto(`${rebuilt}#shop/storefront:promote:step-99`);
    assert.deepEqual(await seen(page, "h1"), ["storefront"]);
    assert.equal((await seen(page, ".lost")).length, 1);
  },

  async large(page, url) {
    await page.goto(url);
    const names = await seen(page, ".rollouts tbody a");
    assert.equal(names.length, 201);
    assert.equal(names[0], "broken");
    // A Rollout's elements are made only when it is opened, which is why the page loads at once.
    assert.equal((await page.$$(".frame")).length, 0);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), DESKTOP.width);

    await page.keyboard.type("/app-19 NGINX");
    assert.deepEqual(await seen(page, ".matches"), ["11 of 201 match"]);
    await page.$eval("input", (input) => input.select());
    await page.keyboard.type("alb-action-ignored\n");
    assert.deepEqual(await seen(page, "h1"), ["broken"]);
  },

  async finding(page, url) {
    await page.goto(url);
    const [message] = await seen(page, ".findings .notice p:first-child");
    await page.click(".findings a");
    assert.notEqual(await frame(page), "initial");
    const text = await page.evaluate(() => document.body.innerText);
    assert.equal(text.split(message).length, 2);
    assert.deepEqual(await seen(page, ".column:has(.mark) .gate.person"), ["a person"]);
  },

  async phone(page, url) {
    await page.setViewport(PHONE);
    await page.goto(url);
    assert.ok(await (await page.$(".scenario.shown .gates .person")).isIntersectingViewport({ threshold: 1 }));
    assert.equal((await seen(page, ".swipe")).length, 1);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.width);
    const button = await box(page, ".scenario.shown button");
    assert.ok(button.width >= 44 && button.height >= 44);

    // The screen's edge cuts this column off.
    const before = await box(page, column("step-3"));
    await page.touchscreen.tap(before.x + 5, before.y + 60);
    await page.touchscreen.tap(before.x + 5, before.y + 60);
    assert.equal(await frame(page), "step-3");
    assert.deepEqual(await box(page, column("step-3")), before);
  },

  async contrast(page, ...urls) {
    for (const value of ["light", "dark"]) {
      await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value }]);
      for (const url of urls) {
        await page.goto(url);
        for (let count = 0; count < 6; count++) {
          const lowest = await page.evaluate(lowestContrast);
          assert.ok(lowest >= 4.5, `${lowest} in ${value} at ${await frame(page)} of ${url}`);
          await press(page, "ArrowRight");
        }
      }
    }
  },

  async text(page, url) {
    await page.goto(url);
    await page.click('.rollouts a[href^="#shop/z"]');
    assert.deepEqual(await seen(page, "h1"), [`z${HOSTILE}`]);
    await page.click(".frame.shown summary");
    assert.ok((await seen(page, "pre")).join().includes(HOSTILE));
    assert.equal(await page.evaluate(() => document.images.length), 0);
    assert.equal(await page.evaluate(() => performance.getEntriesByType("resource").length), 0);
  },

  async unscripted(page, url) {
    await page.setJavaScriptEnabled(false);
    await page.goto(url);
    assert.deepEqual((await seen(page, "h1")).sort(), ["2 Rollouts", "checkout", "storefront"]);
    assert.equal((await seen(page, ".frame")).length, 10 + 9);
    assert.deepEqual(await seen(page, "button, input"), []);
  },
};

async function main(visit, ...files) {
  const args = process.getuid() === 0 ? ["--no-sandbox"] : [];
  const browser = await puppeteer.launch({ executablePath: process.env.CHROMIUM, args, defaultViewport: DESKTOP });
  try {
    const page = await browser.newPage();
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.message));
    await visits[visit](page, ...files.map((file) => pathToFileURL(file).href));
    assert.deepEqual(errors, []);
  } finally {
    await browser.close();
  }
}

main(...process.argv.slice(2));
