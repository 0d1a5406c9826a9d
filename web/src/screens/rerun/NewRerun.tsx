export default function NewRerun() {
  return null;
}
