export interface Item {
  name: string;
  cents: number;
}

export function totalOf(items: Item[]): number {
  return items.reduce((sum, item) => sum + item.cents, 0);
}

export function isEmpty(items: Item[]): boolean {
  return items.length === 0;
}
