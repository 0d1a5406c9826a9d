export default function Rerun() {
  return null;
}
