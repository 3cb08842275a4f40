import { expect, test } from "vitest";
import { newUser } from "../../support/user.ts";
import { follow, see, signedIn, stage, texts } from "../stage.ts";

export function thinking() {
  test("draws a chain's branch and revision, and lists the catalogue by tag", async () => {
    const page = await signedIn(stage.sample, "/thinking");
    await page.getByRole("searchbox").fill("reboot");
    await texts(page, ".item > strong").toHaveLength(1);
    await follow(page, /gaps/);
    await texts(page, ".thought .badge").toEqual(["revised by 4", "branches from 2", "revises 2"]);
    const boxOf = async (selector: string, place = 0) =>
      (await page.locator(selector).nth(place).boundingBox()) as DOMRect;
    const [arc, revised, reviser] = [await boxOf(".revises"), await boxOf(".dot", 1), await boxOf(".dot", 5)];
    expect(arc.y + 1).toBeCloseTo(revised.y + revised.height / 2, 0);
    expect(arc.y + arc.height - 1).toBeCloseTo(reviser.y + reviser.height / 2, 0);

    await follow(page, "five-whys");
    await see(page, "Worked example");
    await follow(page, "Thinking");
    await follow(page, "Mental models");
    await page.getByRole("navigation", { name: "Tags" }).getByText("estimation").click();
    const { models } = await stage.sample.api("models_list", { tags: ["estimation"] });
    await texts(page, ".card strong").toEqual(models.map(({ title }) => title));
  });

  test("marks each revision of a thought, also from a branch or a later page", async () => {
    const user = newUser(stage.server);
    const think = (step = {}) => user.api("think", { thought: "Hm", nextThoughtNeeded: true, ...step });
    const { sessionId } = await think();
    await think({ sessionId, branchId: "b", branchFromThought: 1, revisesThought: 1 });
    await Promise.all(Array.from({ length: 198 }, () => think({ sessionId })));
    await think({ sessionId, revisesThought: 1 });

    const page = await signedIn(user, `/thinking?id=${sessionId}`);
    await texts(page, ".revised .badge").toEqual(["revised by b:2, 200"]);
    const arc = (await page.locator(".revises").boundingBox()) as DOMRect;
    const reviser = (await page.locator(".dot").nth(1).boundingBox()) as DOMRect;
    expect(arc.x + arc.width).toBeCloseTo(reviser.x + reviser.width / 2, 0);
    await follow(page, "Later");
    await texts(page, ".thought .badge").toEqual(["revises 1"]);
  });
}
