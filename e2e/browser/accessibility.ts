import { expect, type Page } from "@playwright/test";
import axe from "axe-core";

/** What looks clickable but cannot take the focus, and what takes it without showing so. */
function keyboardFaults() {
  const scope = document.querySelector("[role=dialog]") ?? document.body;
  const CONTROL = "a[href], button, input, select, textarea, summary, [tabindex]";
  const shown = [...scope.querySelectorAll<HTMLElement>("*")].filter((element) => element.checkVisibility());
  const mouseOnly = shown.filter(
    (element) =>
      getComputedStyle(element).cursor === "pointer" &&
      !element.closest(`${CONTROL}, label, [role=option]`) &&
      !element.closest("tr, li")?.querySelector(CONTROL),
  );
  const look = (element: HTMLElement) =>
    [element, element.parentElement].map((one) => {
      const { outline, boxShadow, borderColor, backgroundColor } = getComputedStyle(one);
      return [outline, boxShadow, borderColor, backgroundColor];
    });
  const unmarked = shown.filter((element) => {
    if (
      !element.matches(CONTROL) ||
      element.matches(":disabled, [tabindex='-1'], [role=combobox], [role=tablist]")
    )
      return false;
    element.blur();
    const before = String(look(element));
    element.focus({ focusVisible: true, preventScroll: true });
    return document.activeElement === element && String(look(element)) === before;
  });
  (document.activeElement as HTMLElement).blur();
  return [...mouseOnly, ...unmarked].map((element) => `keyboard: ${element.outerHTML.slice(0, 160)}`);
}

function finishTransitions() {
  // Each may start another, in the elements that inherit its colour.
  for (let round = 0; round < 10; round++)
    for (const animation of document.getAnimations())
      if (animation.effect.getComputedTiming().endTime !== Number.POSITIVE_INFINITY) animation.finish();
}

export async function check(page: Page, screen: string) {
  await expect(page.getByText(/^Loading/)).toHaveCount(0);
  if (await page.evaluate(() => !window.axe)) await page.evaluate(axe.source);
  const faults = [];
  for (const colorScheme of ["light", "dark"] as const) {
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    await page.evaluate(finishTransitions);
    if (process.env.SHOTS)
      await page.screenshot({
        path: `${process.env.SHOTS}/${screen.replace(/\W+/g, "-")}-${colorScheme}.png`,
      });
    // The schemes differ only in their colours.
    const options = {
      resultTypes: ["violations"],
      ...(colorScheme === "dark" && { runOnly: "color-contrast" }),
    };
    const violations = await page.evaluate(
      async (chosen) => (await window.axe.run(chosen)).violations,
      options,
    );
    for (const { id, nodes } of violations)
      faults.push(`${colorScheme}, ${id}: ${nodes[0].html.slice(0, 160)} ${nodes[0].failureSummary}`);
  }
  expect.soft([...faults, ...(await page.evaluate(keyboardFaults))], screen).toEqual([]);
}
