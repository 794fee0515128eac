//! The reference to a container's image: `repository:tag@digest`.

pub struct Image<'a> {
    pub repository: &'a str,
    pub tag: Option<&'a str>,
    pub digest: Option<&'a str>,
}

impl<'a> Image<'a> {
    pub fn parse(text: &'a str) -> Image<'a> {
        let (name, digest) = text.split_once('@').unwrap_or((text, ""));
        // A colon before a slash belongs to the registry's port.
        let tagged = name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/'));
        Image {
            repository: tagged.map_or(name, |(repository, _)| repository),
            tag: tagged.map(|(_, tag)| tag),
            digest: Some(digest).filter(|digest| !digest.is_empty()),
        }
    }
}
