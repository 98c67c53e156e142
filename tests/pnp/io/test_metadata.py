import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image, ImageCms
from support import compute_psnr

NOISELESS = ("method=l2", "task.sigma=0")


@pytest.fixture
def counts(frames):
    return (1000 * frames[:, :10, :12]).astype(np.uint16).reshape(3, 2, 10, 12)


def test_imagej_calibration_follows_super_resolution(cli, counts):
    calibration = {"unit": "um", "spacing": 1.5, "finterval": 0.25}
    tifffile.imwrite("in.tif", counts, imagej=True, resolution=(5, 2.5), metadata={"axes": "ZCYX"} | calibration)
    cli("restore", "input=in.tif", "task=superres", *NOISELESS)
    with tifffile.TiffFile("in_restored.tif") as file:
        assert (file.series[0].shape, file.series[0].dtype) == ((3, 2, 20, 24), np.uint16)
        assert file.pages.first.get_resolution() == (10, 5)
        assert file.imagej_metadata.items() >= calibration.items()


def test_ome_calibration_follows_super_resolution(cli, counts):
    names = ["DAPI", "GFP <µ>"]
    calibration = {"PhysicalSizeX": 0.2, "PhysicalSizeY": 0.4, "PhysicalSizeZ": 1.5}
    tifffile.imwrite("in.tif", counts, ome=True, metadata={"axes": "ZCYX", "Channel": {"Name": names}} | calibration)
    cli("restore", "input=in.tif", "task=superres", *NOISELESS)
    with tifffile.TiffFile("in_restored.tif") as file:
        pixels = tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]["Pixels"]
    assert [pixels[f"PhysicalSize{axis}"] for axis in "XYZ"] == [0.1, 0.2, 1.5]
    assert [channel["Name"] for channel in pixels["Channel"]] == names


@pytest.mark.parametrize("output", ["out.png", "out.jpg", "out.tif"])
@pytest.mark.parametrize("name", ["in.jpg", "in.png", "in.tif"])
def test_exif_profile_and_dpi_are_copied(cli, color_photo, name, output):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    exif = Image.Exif()
    exif.update({ExifTags.Base.Make: "Acme", ExifTags.Base.Orientation: 6})
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.ISOSpeedRatings: 800}
    image = Image.fromarray((255 * color_photo).astype(np.uint8))
    image.save(name, dpi=(300, 300), icc_profile=profile, exif=exif.tobytes())
    cli("restore", f"input={name}", f"output={output}", *NOISELESS)
    with Image.open(output) as result:
        result_exif = result.getexif()
        assert result.info["icc_profile"] == profile
        assert result.info["dpi"] == pytest.approx((300, 300), abs=0.01)
        assert result_exif[ExifTags.Base.Make] == "Acme"
        assert result_exif.get(ExifTags.Base.Orientation, 1) == 1
        assert result_exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.ISOSpeedRatings] == 800
        assert compute_psnr(np.asarray(result) / 255, np.rot90(color_photo, -1)) > 24
