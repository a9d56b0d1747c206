import { type Item, totalOf } from "./cart";

export function receipt(items: Item[]): string {
  const lines = items.map((item) => `${item.name} ${item.cents}`);
  // The last line is the sum.
  lines.push(`Sum: ${totalOf(items)}`);
  return lines.join("\n");
}
