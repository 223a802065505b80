import { ticketsProvider } from "../../bench/search/tickets-provider.mjs";

export default ticketsProvider({ test: ["u0", "u1"] });
