import { refundTwice } from "../../refund.mjs";

export const dynamic = "force-dynamic";
export const GET = async () => new Response(await refundTwice());
