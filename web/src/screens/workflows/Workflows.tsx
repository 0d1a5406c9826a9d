export default function Workflows() {
  return null;
}
