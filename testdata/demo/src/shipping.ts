import { type Item, totalOf } from "./cart";

export function shippingOf(items: Item[]): number {
  return totalOf(items) > 5000 ? "free" : 490;
}
